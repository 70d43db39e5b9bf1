"""`tercet doctor` on the operator's services and web search."""

import asyncio

from tercet_bot.cli.doctor import doctor
from tercet_bot.settings import load_settings
from tests.rigs.tools import PETS
from tests.rigs.web import small_web

SERVICES = """
[services.pets]
openapi = "pets.yaml"
read_only = ["GET", "getCat"]

[services.lost]
openapi = "lost.yaml"
"""


async def test_the_doctor_names_each_services_tools_or_fault_and_tries_a_search(
    environment, team_model, tmp_path, monkeypatch, capsys
):
    team_model.when("", "OK")
    (home := tmp_path / "home").mkdir()
    (home / "pets.yaml").write_text(PETS)
    async with small_web(monkeypatch) as site:
        site.results["weather"] = ["http://site.test/rain"]
        (home / "tercet.toml").write_text(f'searxng_url = "{site.url}"\n{SERVICES}')
        assert await asyncio.to_thread(doctor, load_settings()) == 1
    said = " ".join(capsys.readouterr().out.split())
    assert "warning service pets Its tools: listPets, addPet, getPet. 1 of 3 need a press." in said
    assert "fault service lost The service lost cannot be used" in said
    assert "ok web search Results for “weather”: 1." in said
