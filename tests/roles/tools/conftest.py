import pytest

from tests.rigs.model import ScriptedModel
from tests.rigs.tools import serving_pets


@pytest.fixture
async def team_model():
    """With no script for the code team, whose planner has a tool's name."""
    async with ScriptedModel(context_tokens=32_768) as model:
        yield model


@pytest.fixture
async def pets(environment, tmp_path):
    async with serving_pets(tmp_path) as pets:
        yield pets
