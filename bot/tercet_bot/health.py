"""Checks of what a job needs, for `tercet doctor` and `/doctor`."""

import asyncio
import logging
from collections.abc import Awaitable
from importlib.util import find_spec
from pathlib import Path, PurePath
from typing import Literal

from sqlalchemy import make_url, select
from sqlalchemy.exc import SQLAlchemyError

from tercet_bot.jobs.app import App
from tercet_bot.settings import Settings
from tercet_tools.errors import ServiceError, TercetError
from tercet_tools.languages.health import languages_found
from tercet_tools.memory.memory import Memory
from tercet_tools.models.catalog import Models
from tercet_tools.models.embedded.choices import EXTRA_MODULES, Choice, choices_for
from tercet_tools.models.embedded.room import size
from tercet_tools.redaction import Redactor
from tercet_tools.sandbox.report import describe
from tercet_tools.sandbox.sandbox import Sandbox
from tercet_tools.store import schema
from tercet_tools.store.database import Database
from tercet_tools.toolbox.box import Toolbox
from tercet_tools.values import Value

log = logging.getLogger(__name__)

# A local model may have to load first, the embedder to download, and each sandbox that is tried to be built.
TIMEOUTS_S = {"model": 120.0, "memory": 120.0, "sandbox": 120.0}
DEFAULT_TIMEOUT_S = 45.0
ASK_THE_OPERATOR = "This bot's operator can run `tercet doctor` for the fix."

State = Literal["ok", "warning", "fault"]


class Finding(Value):
    name: str
    state: State
    text: str  # For the operator, with the fix.
    public: str = ""  # For a server's managers: no URL, no path, and none of a provider's words.


async def examine(app: App) -> list[Finding]:
    settings, tools = app.settings, app.tools
    findings = await asyncio.gather(
        bounded("model", check_model(settings, tools.models), settings),
        bounded("sandbox", check_sandbox(tools.sandbox), settings),
        bounded("memory", check_memory(settings, tools.memory), settings),
        bounded("database", check_database(settings, app.database), settings),
        *(bounded(f"service {name}", check_service(tools.toolbox, name), settings) for name in settings.services),
    )
    return list(findings)


async def bounded(name: str, check: Awaitable[Finding], settings: Settings) -> Finding:
    """A check that fails or hangs becomes a fault, so that it cannot hide the others."""
    timeout_s = TIMEOUTS_S.get(name, DEFAULT_TIMEOUT_S)
    public = f"The {name} cannot be used. {ASK_THE_OPERATOR}"
    try:
        async with asyncio.timeout(timeout_s):
            return await check
    except TimeoutError:
        public = f"The {name} did not answer within {timeout_s:g} s."
        text = f"{public} If it is busy, loading or downloading, try again; otherwise check its settings."
    except TercetError as error:
        text, public = str(error), public if error.public == str(error) else error.public
    except Exception as error:
        log.exception("The check of the %s broke.", name)
        text = f"The check broke with {type(error).__name__}: {error}. The log has the traceback."
    return Finding(name=name, state="fault", text=Redactor(settings.secrets)(text), public=public)


async def check_model(settings: Settings, models: Models) -> Finding:
    if choice := await asyncio.to_thread(_awaited_download, settings):
        takes = f" ({size(choice.gguf_bytes)} on disk)" if choice.gguf_bytes else ""
        public = f"The embedded model {choice.repo}{takes} is not downloaded yet, so the first job will wait for it."
        text = f"{public} `tercet init` can choose another model."
        return Finding(name="model", state="warning", text=text, public=public)
    model = await models.get()
    await model.check()
    answers = f"answers, with a context of {model.context_tokens:,} tokens."
    # llama.cpp names a model by its file's path.
    public = f"{PurePath(model.name).name} {answers}"
    return Finding(name="model", state="ok", text=f"{model.name} {answers}", public=public)


def _awaited_download(settings: Settings) -> Choice | None:
    """What the first use of the default model would download, if anything."""
    spec = settings.default_model
    if spec.api != "embedded" or not all(map(find_spec, EXTRA_MODULES)) or Path(spec.name).expanduser().is_file():
        return None
    choices = choices_for(spec.name)
    return None if any(choice.path(settings.cache / "models").is_file() for choice in choices) else choices[0]


async def check_sandbox(sandbox: Sandbox) -> Finding:
    public = f"No code can run, so all code is delivered untested. {ASK_THE_OPERATOR}"
    if sandbox.backend is None:
        raise ServiceError(sandbox.fix, public=public)
    run = await sandbox.run({}, ["python", "-c", "print(6 * 7)"])
    if run.stdout != b"42\n":
        cause = run.stderr.decode(errors="replace").strip().rpartition("\n")[2] or f"exit code {run.exit_code}"
        fix = "Raise the TERCET_SANDBOX_ limits if you have lowered them, and restart Tercet."
        raise ServiceError(f"Python did not run under {sandbox.backend} ({cause}). {fix}", public=public)
    languages, faults = await languages_found(sandbox)
    faults = [*faults, sandbox.passed_over] if sandbox.passed_over else faults
    text = f"{describe(sandbox)}\n{languages}"
    return Finding(name="sandbox", state="warning" if faults else "ok", text="\n".join([text, *faults]), public=text)


async def check_memory(settings: Settings, memory: Memory) -> Finding:
    text = await memory.warm()
    by_meaning = text.startswith("Notes are searched by keywords and")
    as_asked = by_meaning or settings.embedder.lower() in ("", "none")
    public = f"Notes are searched by keywords {'and by meaning' if by_meaning else 'only'}."
    return Finding(name="memory", state="ok" if as_asked else "warning", text=text, public=public)


async def check_service(toolbox: Toolbox, name: str) -> Finding:
    text, slips = await toolbox.check(name)
    return Finding(
        name=f"service {name}", state="warning" if slips else "ok", text=" ".join([text, *slips]), public=text
    )


async def check_database(settings: Settings, database: Database) -> Finding:
    url = make_url(settings.database)
    where = url.database if url.get_backend_name() == "sqlite" else url.set(query={})
    try:
        await database.read(select(schema.settings).limit(1))
        # Changes nothing, but needs the right to write.
        await database.write(lambda connection: connection.execute(schema.settings.delete().filter_by(name="")))
    except (SQLAlchemyError, OSError) as error:
        raise ServiceError(
            f"The database at {where} could not be used: {getattr(error, 'orig', error)}. "
            "Check that this user may write it, and that its disk has room."
        ) from error
    return Finding(name="database", state="ok", text=f"{where} can be read and written.", public="The database works.")
