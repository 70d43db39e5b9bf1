"""The wheel, the extras, and the files in deploy/."""

import asyncio
import configparser
import json
import os
import plistlib
import re
import shlex
import sys
import zipfile
from pathlib import Path

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer
from hatchling.builders.wheel import WheelBuilder

from tercet_bot.cli.main import tercet
from tercet_tools.errors import InputError
from tercet_tools.extras import require
from tests.rigs.command import ended
from tests.rigs.script import ASK

ROOT = Path(__file__).parent.parent
PACKAGES = [ROOT / "bot/tercet_bot", ROOT / "roles/tercet_roles", ROOT / "tools/tercet_tools"]
FROM_THE_WHEEL = """
import atexit, os, sys
from importlib.metadata import distribution
ours = lambda: [module.__file__ for name, module in sys.modules.items() if name.startswith("tercet")]
atexit.register(lambda: print({path.partition("/tercet_")[0] for path in ours()}, file=sys.stderr))
distribution("tercet").entry_points["tercet"].load()()
"""


async def python(*arguments, **variables):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), asyncio.subprocess.PIPE)
    return await ended(
        await asyncio.create_subprocess_exec(sys.executable, *arguments, env=os.environ | variables, **pipes)
    )


@pytest.fixture
def site(tmp_path):
    [wheel] = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
    return tmp_path / "site"


def files_under(folder, base):
    return {path.relative_to(base) for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts}


async def test_the_wheel_holds_every_file_under_our_own_names_and_runs_the_main_job(site, environment):
    assert [path.name for path in site.iterdir() if not path.name.startswith("tercet")] == []
    assert set().union(*(files_under(each, each.parent) for each in PACKAGES)) - files_under(site, site) == set()
    ran = await python("-c", FROM_THE_WHEEL, "ask", ASK, "--json", PYTHONPATH=str(site))
    assert (json.loads(ran.stdout)["verdict"], ran.stderr.splitlines()[-1]) == ("passed", str({str(site)}))


def test_outside_a_clone_a_missing_extra_gives_a_command_that_never_names_tercet(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "venv"))
    with pytest.raises(InputError) as missing:
        require("machines", "not_installed", "This")
    words = shlex.split(re.search("Run `(.*)`", str(missing.value))[1])
    assert words[:7] == [sys.executable, "-m", "uv", "pip", "install", "--python", sys.executable]
    assert [re.match(r"\w+", word)[0] for word in words[7:]] == ["asyncpg", "temporalio"]
    assert sys.executable not in missing.value.public


def test_the_service_files_start_commands_that_exist_and_nothing_runs_as_root():
    for path in (ROOT / "deploy/tercet.service", ROOT / "deploy/tercet-worker.service"):
        (unit := configparser.ConfigParser(interpolation=None)).read(path)
        assert (unit["Service"]["ExecStart"].split()[1] in tercet.commands, unit["Service"]["User"]) == (True, "tercet")
    agent = plistlib.loads((ROOT / "deploy/tercet.plist").read_bytes())
    assert shlex.split(agent["ProgramArguments"][-1])[2] in tercet.commands
    assert re.findall(r"(?m)^USER (.*)", (ROOT / "deploy/Dockerfile").read_text()) == ["10001"]
    assert not [path for path in ROOT.glob("deploy/*.yaml") if re.search("privileged|SYS_ADMIN", path.read_text())]


@pytest.mark.parametrize(("status", "code"), [(200, 0), (503, 1)])
async def test_the_images_health_check_follows_the_health_page(status, code):
    async def health(request):
        return web.Response(status=status if request.path == "/health" else 404)

    dockerfile = (ROOT / "deploy/Dockerfile").read_text()
    _, *arguments = json.loads(re.search(r"(?s)HEALTHCHECK.*?CMD (\[.*?\])\n", dockerfile)[1])
    port = re.search(r"TERCET_MONITOR_ADDRESS=127.0.0.1:(\d+)", dockerfile)[1]
    async with RawTestServer(health) as server:
        assert (await python(*(each.replace(port, str(server.port)) for each in arguments))).returncode == code
