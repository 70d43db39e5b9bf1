"""Makes `home/`, a state folder as the first release left it: `python -m tests.generated.state`.

Once that version is released, the folder is never made again. Later versions must open it as it is.
"""

import asyncio
import os
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from tercet_bot.cli.terminal import AUTHOR
from tercet_bot.jobs.custom import change_custom
from tercet_bot.settings import load_settings
from tercet_bot.startup import open_app
from tercet_roles.library.files import read_sheet
from tercet_tools.memory.notes import Note
from tercet_tools.place import TERMINAL
from tests.rigs.jobs import HERE, critic, question_of, solve, submit
from tests.rigs.model import ScriptedModel
from tests.rigs.script import PLAN, SLUG, WRONG_SLUG, fenced

HOME = Path(__file__).with_name("home")
NOTE = "Our staging server is called heron."
VAGUE = "write a function initials(name)"
QUESTION = "QUESTION: With full stops?\n- No full stops\n- A full stop after each letter"
FILES = {
    "tercet.toml": "max_running_jobs = 4\n",
    "profiles/poet.toml": 'prompt = "You are a poet. Answer in one line."\n',
    "teams/verse.toml": 'description = "Answers in verse"\n\n[roles.poet]\nwakes = ["request"]\n',
}
SERVERS_TEAM = '[roles.punster]\nwakes = ["request"]\n[profiles.punster]\nprompt = "You make puns."'


async def fill(model):
    model.when("planner", PLAN, QUESTION).when("programmer", fenced(WRONG_SLUG), fenced(SLUG)).when("critic", critic())
    terminal = {"author": AUTHOR, "place": TERMINAL}
    async with open_app(load_settings()) as app:
        notes = [Note(text=text, author="operator") for text in (NOTE, "We write the text of a slug in lower case.")]
        await app.tools.memory.add(TERMINAL.server, notes)
        sheet = read_sheet(Path("puns.toml"), SERVERS_TEAM)
        await change_custom(app, HERE.server, lambda frame, custom: frame.adding(custom, [sheet]))
        finished = await solve(app, **terminal)
        assert (finished.verdict, bool(finished.recalled)) == ("passed", True)
        await question_of(app, await submit(app, VAGUE, attended=True, **terminal))


async def main(folder):
    home = folder / "home"
    for name, text in FILES.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)
    for name in [name for name in os.environ if name.startswith(("TERCET_", "DISCORD_TOKEN"))]:
        del os.environ[name]
    os.chdir(folder)
    async with ScriptedModel(context_tokens=32_768) as model:
        os.environ.update(TERCET_HOME=str(home), TERCET_BASE_URL=model.url, TERCET_MODEL=model.name)
        os.environ.update(TERCET_EMBEDDER="none", TERCET_SANDBOX_PACKAGES="none")
        await fill(model)
    with closing(sqlite3.connect(home / "tercet.db")) as database:
        database.execute("VACUUM")
    shutil.rmtree(HOME, ignore_errors=True)
    shutil.copytree(home, HOME)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(scratch)))
