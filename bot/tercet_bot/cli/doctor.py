"""`tercet doctor`: opens each part by itself, so that one fault cannot hide another."""

import asyncio
import platform
import textwrap
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial
from importlib.metadata import version

from sqlalchemy import make_url
from sqlalchemy.exc import SQLAlchemyError

from tercet_bot import health
from tercet_bot.cli.output import say
from tercet_bot.discord import portal
from tercet_bot.discord.gate import Approval
from tercet_bot.discord.live_check import check_live
from tercet_bot.discord.portal import Application
from tercet_bot.health import Finding, State
from tercet_bot.jobs.rules import ServerSettings
from tercet_bot.machines.checking import check_workers
from tercet_bot.settings import Settings
from tercet_bot.startup import open_memory, open_store
from tercet_roles.library import load_library
from tercet_roles.wording import counted
from tercet_tools.errors import TercetError
from tercet_tools.models.catalog import Models
from tercet_tools.redaction import Redactor
from tercet_tools.sandbox.opening import open_sandbox
from tercet_tools.store.database import Database
from tercet_tools.toolbox.box import Toolbox

MAX_SERVERS_SHOWN = 10  # Reading one's permissions takes two requests.
STATE_CHARS, NAME_CHARS = 9, 13
COLOURS = {"ok": "green", "warning": "yellow", "fault": "red"}

NO_TOKEN = "DISCORD_TOKEN is not set, so Tercet works only in the terminal. `tercet init` sets up Discord."
NO_MESSAGE_CONTENT = """\
Message Content is off. Mentions, commands, buttons, DMs and replies that ping the bot all work.
With it on, the bot can also read plain follow-ups in its threads, and a message that a mention replies to.
To turn it on: your application's Bot page, Privileged Gateway Intents, Message Content Intent."""
ENDPOINT_SET = """\
An Interactions Endpoint URL is set, so Discord sends every command and button there, and none to this bot.
Empty that field on your application's General Information page."""
NEEDS_APPROVAL = """\
The application is public and TERCET_SERVERS is not set, so the bot serves only the servers that you approve.
To approve one, run /setup show there as the application's owner."""


def doctor(settings: Settings) -> int:
    return _sum_up(asyncio.run(_show_all(settings)))


def doctor_live(settings: Settings, channel: str) -> int:
    findings: list[Finding] = []

    def report(finding: Finding) -> None:
        if not findings:
            versions = f"discord.py {version('discord.py')}, Python {platform.python_version()}"
            say(f"Tercet {version('tercet')}, {versions}, {platform.system()} {platform.machine()}\n")
        findings.append(finding)
        show(finding)

    asyncio.run(check_live(settings, channel, report))
    return _sum_up(findings)


def _sum_up(findings: list[Finding]) -> int:
    states = [finding.state for finding in findings]
    faults, warnings = states.count("fault"), states.count("warning")
    say(f"\n{counted(faults, 'fault')}, {counted(warnings, 'warning')}." if faults or warnings else "\nAll is well.")
    return int(faults > 0)


def show(finding: Finding) -> None:
    text = textwrap.indent(finding.text, " " * (STATE_CHARS + NAME_CHARS)).lstrip()
    say(f"{finding.state:<{STATE_CHARS}}{finding.name:<{NAME_CHARS - 1}} {text}", fg=COLOURS[finding.state])


async def _show_all(settings: Settings) -> list[Finding]:
    checks: dict[str, Callable[[Settings], Awaitable[Finding]]]
    checks = {"model": try_model, "sandbox": _sandbox, "memory": _memory, "database": _database, "teams": _teams}
    checks |= {f"service {name}": partial(_service, name) for name in settings.services}
    checks |= {"web search": _web_search} if settings.web.is_on else {}
    running = [asyncio.create_task(health.bounded(name, check(settings), settings)) for name, check in checks.items()]

    async def in_order() -> AsyncIterator[Finding]:
        async for finding in _discord(settings):
            yield finding
        for check in running:
            yield await check
        if settings.temporal_address:
            yield await health.bounded("workers", check_workers(settings), settings)

    findings = []
    async for finding in in_order():
        show(finding)
        findings.append(finding)
    return findings


async def _discord(settings: Settings) -> AsyncIterator[Finding]:
    if not settings.discord_token:
        yield _found("token", "warning", NO_TOKEN)
        return
    try:
        application = await portal.look_up(settings)
    except TercetError as error:
        yield _found("token", "fault", str(error))
        return
    for finding in application_findings(application):
        yield finding
    try:
        async for finding in _servers(settings, application):
            yield finding
    except TercetError as error:
        yield _found("servers", "fault", str(error))


def application_findings(application: Application) -> list[Finding]:
    kind = "public" if application.public else "private"
    findings = [
        _found("token", "ok", f"It belongs to {application.name}, a {kind} application."),
        _found("intents", "ok", "Message Content is on.")
        if application.message_content
        else _found("intents", "warning", NO_MESSAGE_CONTENT),
    ]
    return [*findings, _found("commands", "fault", ENDPOINT_SET)] if application.interactions_url else findings


async def _servers(settings: Settings, application: Application) -> AsyncIterator[Finding]:
    joined = {server: f"{name} ({server})" for server, name in (await portal.joined_servers(settings)).items()}
    wanted = {server: name for server, name in joined.items() if server in (settings.servers or joined)}
    invite = f"Invite it with {application.invite_url}"
    if not joined and not settings.servers:
        yield _found("servers", "warning", f"The bot is in no server yet. {invite}")
    elif application.public and not settings.servers:
        async for finding in _approvals(settings, joined):
            yield finding
    elif wanted:
        yield _found("servers", "ok", f"Serving {_listed(wanted)}.")
    if unserved := {server: name for server, name in joined.items() if server not in wanted}:
        yield _found("servers", "warning", f"Not serving {_listed(unserved)}. To serve one, add it to TERCET_SERVERS.")
    if absent := {server: str(server) for server in settings.servers if server not in joined}:
        cause = f"TERCET_SERVERS lists {_listed(absent)}, which the bot has not joined."
        yield _found("servers", "warning" if wanted else "fault", f"{cause} Check the id.\n{invite}")
    if wanted:
        yield await _permissions(settings, application, wanted)


async def _approvals(settings: Settings, joined: dict[int, str]) -> AsyncIterator[Finding]:
    try:
        async with await asyncio.to_thread(open_store, settings) as database:
            stored = ServerSettings(database)
            approved = {each: joined[each] for each in joined if (await stored.get(str(each), Approval)).approved}
    except (
        TercetError,
        SQLAlchemyError,
        OSError,
        ImportError,
        ValueError,
    ):  # The database's own check says why.
        yield _found("servers", "warning", f"Without the database, approvals cannot be read.\n{NEEDS_APPROVAL}")
        return
    if approved:
        yield _found("servers", "ok", f"Serving {_listed(approved)}, which you have approved.")
    if waiting := {server: name for server, name in joined.items() if server not in approved}:
        yield _found("servers", "warning", f"Not approved, so not served: {_listed(waiting)}.\n{NEEDS_APPROVAL}")


async def _permissions(settings: Settings, application: Application, servers: dict[int, str]) -> Finding:
    lacking = await portal.lacking_permissions(settings, list(servers)[:MAX_SERVERS_SHOWN])
    lines = [f"In {servers[server]} the bot lacks {', '.join(names)}." for server, names in lacking.items() if names]
    if not lines:
        where = f" in the first {len(lacking)} servers" if len(lacking) < len(servers) else ""
        return _found("permissions", "ok", f"The bot's roles have all that it needs{where}.")
    # A warning, since a channel may grant what the roles lack, and the bot falls back to what it may do.
    fix = f"Give them to its role under Server Settings, Roles, or invite it again with {application.invite_url}"
    return _found("permissions", "warning", "\n".join([*lines, fix]))


async def try_model(settings: Settings) -> Finding:
    async with Models(settings.default_model, settings.models, settings.cache) as models:
        return await health.check_model(settings, models)


async def _sandbox(settings: Settings) -> Finding:
    sandbox = await open_sandbox(
        settings.limits, settings.cache, backends=settings.sandbox_backends, packages=settings.sandbox_packages
    )
    return await health.check_sandbox(sandbox)


async def _memory(settings: Settings) -> Finding:
    # The check reads no notes, so it need not wait for a database that may not open.
    unused = Database(make_url("sqlite://"), Redactor())
    async with open_memory(settings, unused) as memory:
        return await health.check_memory(settings, memory)


async def _database(settings: Settings) -> Finding:
    async with await asyncio.to_thread(open_store, settings) as database:
        return await health.check_database(settings, database)


async def _service(name: str, settings: Settings) -> Finding:
    async with Toolbox(settings.grants, settings.home) as toolbox:
        return await health.check_service(toolbox, name)


async def _web_search(settings: Settings) -> Finding:
    return _found("web search", "ok", f"Results for “weather”: {len(await settings.web.search('weather'))}.")


async def _teams(settings: Settings) -> Finding:
    await asyncio.to_thread(load_library, settings.home, grants=settings.grants)
    return _found("teams", "ok", "The files of all roles and teams can be read.")


def _listed(servers: dict[int, str]) -> str:
    more = len(servers) - MAX_SERVERS_SHOWN
    return ", ".join(list(servers.values())[:MAX_SERVERS_SHOWN]) + (f" and {more} more" if more > 0 else "")


def _found(name: str, state: State, text: str) -> Finding:
    return Finding(name=name, state=state, text=text)
