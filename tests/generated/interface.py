"""What is public, one fact to a line: `python -m tests.generated.interface` writes it to interface.txt.

After a release, a line may be added to that file, and none may change or go.
"""

import asyncio
import hashlib
import json
import os
import shutil
import tempfile
from pathlib import Path
from typing import get_args

import click
from discord import app_commands

from tercet_bot.cli.ask import FAILURES
from tercet_bot.evaluation.report import Report
from tercet_bot.settings import TABLES, Settings, variable
from tercet_roles.library import ACT_TABLE, Profile, Team, load_library
from tercet_roles.result import CheckResult, Usage, Verdict
from tercet_tools.memory.notes import Note
from tercet_tools.store.upgrading import MIGRATIONS
from tests.generated.reference import discord_commands, terminal_commands
from tests.generated.state import HOME
from tests.rigs.command import invoke

SNAPSHOT = Path(__file__).with_name("interface.txt")
JSON_TYPES = {str: "string", bool: "boolean", int: "number", float: "number", type(None): "null"}
PUBLIC_IN_A_JOB = {
    "request": ("text", "author", "team", "effort", "files"),
    "result": ("verdict", "files", "checks", "usage"),
}


async def interface():
    """TERCET_HOME must be a copy of the committed state folder, on which the commands that print JSON are run."""
    return sorted({*_terminal(), *_discord(), *_files(), *await _printed()})


def _terminal():
    for path, command in terminal_commands():
        yield path
        arguments = [param for param in command.params if isinstance(param, click.Argument)]
        for param in command.params:
            name = f"argument {arguments.index(param) + 1}" if param in arguments else " ".join(param.opts)
            takes = "nothing" if getattr(param, "is_flag", False) else param.type.name
            yield f"{path} {name}: takes {takes}{', required' * param.required}{', repeatable' * param.multiple}"
            yield from (f"{path} {name}: may be {choice}" for choice in getattr(param.type, "choices", ()))
    yield from (f"verdict {verdict}: exits {int(verdict in FAILURES)}" for verdict in get_args(Verdict))


def _discord():
    for command in discord_commands():
        if isinstance(command, app_commands.ContextMenu):
            yield f"discord menu {command.name}"
            continue
        yield (path := f"discord /{command.qualified_name}")
        for option in command.parameters:
            yield f"{path} {option.display_name}: takes {option.type.name}{', required' * option.required}"
            yield from (f"{path} {option.display_name}: may be {choice.value}" for choice in option.choices)


def _files():
    yield from (f"setting {variable(name)}" for name in Settings.model_fields if name not in TABLES)
    yield from _declared(Settings, "tercet.toml ")
    yield from _declared(Profile, "profile file ")
    yield from _declared(Team, "team file ")
    yield from (f"act {name}" for name in ACT_TABLE)
    yield from (f"team {name}" for name in load_library().teams)
    yield from (f"profile {name}" for name in load_library().profiles)
    for path in MIGRATIONS.glob("versions/*.py"):
        yield f"migration {path.stem}: {hashlib.sha256(path.read_text().encode()).hexdigest()[:16]}"


async def _printed():
    async def printed(*arguments):
        return json.loads((await invoke(*arguments)).stdout)

    [job] = [line.split()[0] for line in (await invoke("jobs", "list")).stdout.splitlines() if "slug(" in line]
    exported = await printed("jobs", "export", job)
    return [
        *_shape(await printed("ask", "--resume", job, "--json"), "json ask "),
        *_declared(CheckResult, "json ask .checks[]"),
        *_declared(Usage, "json ask .usage"),
        *_shape(await printed("memory", "search", "staging", "--json"), "json memory search "),
        *_declared(Note, "json memory export "),
        *_declared(Report, "json eval "),
        *(f"json jobs export .{name}" for name in exported),
        *(
            f"json jobs export .{part}.{name}"
            for part, names in PUBLIC_IN_A_JOB.items()
            for name in names
            if name in exported[part]
        ),
    ]


def _shape(value, path):
    if isinstance(value, dict):
        yield from (line for name, inner in value.items() for line in _shape(inner, f"{path}.{name}"))
    elif isinstance(value, list):
        yield from (line for inner in value for line in _shape(inner, f"{path}[]"))
    else:
        yield f"{path}: {JSON_TYPES[type(value)]}"


def _declared(model, path):
    schema = model.model_json_schema()

    def lines(node, path):
        if "$ref" in node:
            yield from lines(schema["$defs"][node["$ref"].rpartition("/")[2]], path)
        elif "anyOf" in node:
            yield from (line for each in node["anyOf"] for line in lines(each, path))
        elif "properties" in node:
            yield from (line for name, each in node["properties"].items() for line in lines(each, f"{path}.{name}"))
        elif isinstance(node.get("additionalProperties"), dict):
            yield from lines(node["additionalProperties"], f"{path}.NAME")
        elif "items" in node:
            yield from lines(node["items"], f"{path}[]")
        elif "enum" in node:
            yield from (f"{path}: may be {choice}" for choice in node["enum"])
        else:
            yield f"{path}: {node.get('type', 'any').replace('integer', 'number')}"

    return lines(schema, path)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ.update(TERCET_HOME=shutil.copytree(HOME, f"{scratch}/home"), TERCET_EMBEDDER="none")
        SNAPSHOT.write_text("".join(f"{line}\n" for line in asyncio.run(interface())))
