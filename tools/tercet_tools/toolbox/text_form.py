"""Calls written as plain text, for a model that has no function calling. Reading takes any of the usual spellings."""

import ast
import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from tercet_tools.syntax import expression_of
from tercet_tools.toolbox.tool import Tool

MARK = "CALL"
MAX_READ_CHARS = 40_000
MAX_OBJECTS = 20  # Places in a reply at which JSON is tried.

_HOW = """To use a tool, reply with one call and nothing else:
CALL name {"argument": "value"}
You then get its result. When you can answer, write the answer with no call."""
_EXAMPLE = 'For "What is 12 times 34?", reply:\nCALL python {"code": "print(12 * 34)"}'
_MARKED = re.compile(
    r"^[ \t>*_`#-]*+(?P<mark>(?:CALL\b|(?i:(?:tool[ _])?call|action|tool)[*_]*+:)[*_`: \t]*+)?"
    r"(?P<name>[A-Za-z][\w.-]{0,99}+)[*`]*+[ \t]*+",
    re.MULTILINE,
)
_LABEL = re.compile(r"[\s:*]*+(?:(?:action[ _]input|arguments|input|with)[*:]*+\s++)?", re.IGNORECASE)
_FENCE = re.compile(r"```+[\w-]*+[ \t]*+\n(.*?)(?:^[ \t]*```+|```+[ \t]*$)", re.DOTALL | re.MULTILINE)
_PYTHON = re.compile(r"```+py(?:thon3?)?[ \t]*+\n(.*?)```", re.DOTALL)
_PAIR = re.compile(r"^[ \t*-]*+(\w++)[ \t]*+[:=](.*)", re.MULTILINE)
_NAME_KEYS = ("name", "tool", "action", "function")
_ARGUMENT_KEYS = ("arguments", "parameters", "args", "input", "action_input")
_UNREADABLE = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError)

Finder = Callable[[str], Tool[Any] | None]


def instructions(tools: Sequence[Tool[Any]]) -> str:
    example = [_EXAMPLE] * any(tool.name == "python" for tool in tools)
    return "\n".join(["Your tools:", *map(_entry, tools), _HOW, *example])


def written(name: str, arguments: str) -> str:
    return f"{MARK} {name} {arguments}"


def result(name: str, text: str) -> str:
    return f"Result of {name}:\n{text}"


def read_call(reply: str, find: Finder) -> tuple[str, str] | None:
    """The first call's name and its arguments as JSON. What follows it is likely a result that the model made up."""
    reply = reply[:MAX_READ_CHARS]
    for match in _MARKED.finditer(reply):
        name, rest = match["name"].rstrip("."), reply[match.end() :]
        tool = find(name)
        # With no mark, only a reply that starts with it is a call: an answer may well quote one.
        is_bare = tool and rest.startswith(("(", "{")) and not _FENCE.sub(r"\1", reply).strip().find(match[0].strip())
        if is_bare or (match["mark"] and (tool or "CALL" in match["mark"] or rest.startswith("{"))):
            arguments = _arguments(rest, tool.parameters) if tool else {}
            return name, rest if arguments is None else _dumped(arguments)
    for value in _objects(reply):
        value = value["function"] if isinstance(value.get("function"), dict) else value
        named, given = (
            next((value[key] for key in keys if key in value), None) for keys in (_NAME_KEYS, _ARGUMENT_KEYS)
        )
        if isinstance(named, str) and ((tool := find(named)) or "<tool_call>" in reply) and given is not None:
            return named, _dumped(_arguments(given, tool.parameters) if tool and isinstance(given, str) else given)
    return None


def bare_python(reply: str) -> tuple[str, str] | None:
    """A small model that is offered Python writes the code, and forgets the call."""
    block = _PYTHON.search(reply[:MAX_READ_CHARS])
    return ("python", _dumped({"code": block[1]})) if block else None


def _entry(tool: Tool[Any]) -> str:
    parameters = tool.parameters
    lines = [f"- {tool.name}: {tool.description}"]
    for name, field in parameters["properties"].items():
        shape = {key: value for key, value in field.items() if key != "description"}
        kind = shape["type"] if list(shape) == ["type"] else json.dumps(shape, ensure_ascii=False)
        optional = "" if name in parameters["required"] else ", optional"
        lines.append(f"  {name} ({kind}{optional}) {field.get('description', '')}".rstrip())
    return "\n".join(lines)


def _arguments(rest: str, parameters: dict[str, Any]) -> dict[str, Any] | None:
    fields = parameters["properties"]
    names = parameters["required"] or list(fields)
    if rest.startswith("("):
        return _as_python(rest, [*names, *(name for name in fields if name not in names)])
    label = _LABEL.match(rest)
    rest = rest[label.end() :] if label else rest
    if (unfenced := re.sub(r"\A`+(?:json)?\s*", "", rest)).startswith("{"):
        return _object(unfenced)
    if blocks := _FENCE.findall(rest):
        return dict(zip(names, blocks, strict=False))
    pairs = {name: value for name, value in reversed(_PAIR.findall(rest)) if name in fields}
    if not pairs and len(names) == 1 and rest.strip():
        pairs = {names[0]: rest.partition("\n")[0]}
    return {name: _typed(value.strip(), fields[name]) for name, value in pairs.items()}


def _typed(text: str, field: dict[str, Any]) -> Any:
    with suppress(*_UNREADABLE):
        value = json.loads(text)
        if isinstance(value, str) or field.get("type") != "string":
            return value
    return text.strip("`")


def _as_python(rest: str, names: list[str]) -> dict[str, Any] | None:
    """As in `search("cats", limit=3)`. It is parsed, and never run."""
    for end in _ends(rest, ")"):
        with suppress(*_UNREADABLE):
            call = expression_of(f"f{rest[:end]}")
            if isinstance(call, ast.Call):
                values = list(map(ast.literal_eval, call.args))
                given = values[0] if values and isinstance(values[0], dict) else dict(zip(names, values, strict=False))
                return given | {str(each.arg): ast.literal_eval(each.value) for each in call.keywords}
    inside = rest.partition("\n")[0].rstrip("` ")
    return {names[0]: inside[1:-1]} if len(names) == 1 and inside.endswith(")") else None


def _object(text: str) -> dict[str, Any] | None:
    """JSON, also with raw line breaks in its strings, or a Python dict."""
    with suppress(*_UNREADABLE):
        return dict(json.JSONDecoder(strict=False).raw_decode(text)[0])
    for end in _ends(text, "}"):
        with suppress(*_UNREADABLE):
            return dict(json.loads(json.dumps(ast.literal_eval(expression_of(text[:end])))))
    return None


def _objects(reply: str) -> Iterator[dict[str, Any]]:
    starts = islice(re.finditer(r"""\{\s*["']""", reply), MAX_OBJECTS)
    return filter(None, (_object(reply[start.start() :]) for start in starts))


def _ends(text: str, closing: str) -> Iterator[int]:
    return (match.end() for match in islice(re.finditer(re.escape(closing), text), MAX_OBJECTS))


def _dumped(arguments: object) -> str:
    try:
        return json.dumps(arguments, ensure_ascii=False, default=str).encode(errors="replace").decode()
    except _UNREADABLE:
        return "null"
