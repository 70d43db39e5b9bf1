import os
from unittest.mock import patch

import pytest
from hypothesis.internal.conjecture import providers

from tercet_bot.settings import load_settings
from tercet_bot.startup import open_app
from tests.rigs import services
from tests.rigs.model import ScriptedModel
from tests.rigs.script import PLAN, SLUG, fenced

# Hypothesis mixes in constants from whichever of our modules are loaded, and has no setting against that. Seeded inputs
# would then depend on the tests that ran before, and change with every edit.
patch.object(providers, "_get_local_constants", return_value=providers._local_constants).start()


@pytest.fixture
async def team_model():
    """A strong model that gets `slug` right at once. A test replaces what it needs with `when`."""
    async with ScriptedModel(context_tokens=32_768) as model:
        yield model.when("planner", PLAN).when("programmer", fenced(SLUG)).when("critic", "Nothing to add.")


@pytest.fixture
def environment(team_model, tmp_path, monkeypatch):
    """Settings for this process and its children: a fresh home, the scripted model, and none of the developer's."""
    for name in [name for name in os.environ if name.startswith(("TERCET_", "TEMPORAL_", "DISCORD_TOKEN"))]:
        monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)
    values = {
        "TERCET_HOME": str(tmp_path / "home"),
        "TERCET_BASE_URL": team_model.url,
        "TERCET_MODEL": team_model.name,
        "TERCET_EMBEDDER": "none",
        "TERCET_SANDBOX_PACKAGES": "none",
        "TERCET_MEMBER_ACTIONS_PER_MINUTE": "100000",
        "TERCET_MONITOR_ADDRESS": "127.0.0.1:0",
    }
    for name, value in values.items():
        monkeypatch.setenv(name, value)
    return values


@pytest.fixture
async def app(environment):
    async with open_app(load_settings()) as app:
        yield app


@pytest.fixture(scope="session")
def postgres():
    with services.postgres() as server:
        yield server


@pytest.fixture(scope="session")
def temporal():
    with services.temporal() as address:
        yield address


@pytest.fixture
async def postgres_url(postgres):
    """An empty database."""
    return await services.new_database(postgres)


@pytest.fixture(params=["sqlite", "postgres"])
async def any_database_url(request, tmp_path, postgres):
    """Runs the test once on each."""
    if request.param == "sqlite":
        return f"sqlite+aiosqlite:///{tmp_path / 'tercet.db'}"
    return await services.new_database(postgres)
