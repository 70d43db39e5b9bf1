"""A service's JSON Schemas: made small enough for a prompt, and checked against a model's arguments."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from tercet_tools.errors import InputError

MAX_DEPTH = 5
MAX_PARTS = 200  # In one tool's schema. What lies deeper or further on may be anything.
MAX_HOPS = 10
MAX_DESCRIPTION_CHARS = 300
MAX_PROBLEM_CHARS = 300

_TYPES = ("object", "array", "string", "integer", "number", "boolean", "null")


def followed(node: Any, root: Any) -> Mapping[str, Any]:
    """What a `$ref` points at in the same document. One that leads elsewhere is never fetched."""
    for _ in range(MAX_HOPS):
        if not isinstance(node, dict) or not isinstance(node.get("$ref"), str):
            break
        start, *steps = node["$ref"].split("/")
        target = root if start == "#" else None
        try:
            for step in (unquote(step).replace("~1", "/").replace("~0", "~") for step in steps):
                target = target[int(step) if isinstance(target, list) else step]  # type: ignore[index]
            node = {**{key: value for key, value in node.items() if key != "$ref"}, **target}  # type: ignore[dict-item]
        except (LookupError, TypeError, ValueError):
            return {}
    return node if isinstance(node, dict) else {}


def as_parameters(schema: Any, root: Any) -> dict[str, Any]:
    """An object's schema with no `$ref`, and only keywords that every provider takes."""
    made = _plain(schema, root, MAX_DEPTH, iter(range(MAX_PARTS)))
    whole = {"type": "object", "properties": made.get("properties", {}), "required": made.get("required", [])}
    parameters: dict[str, Any] = json.loads(json.dumps(whole, default=str))  # YAML reads some texts as dates.
    return parameters


def described(text: object) -> str:
    return " ".join(str(text or "").split())[:MAX_DESCRIPTION_CHARS]


def check(arguments: Mapping[str, Any], parameters: Mapping[str, Any]) -> None:
    from jsonschema import Draft202012Validator

    if unknown := [name for name in arguments if name not in parameters["properties"]]:
        raise InputError(f"There is no argument {unknown[0]!r}. It takes: {', '.join(parameters['properties'])}.")
    for error in Draft202012Validator(parameters).iter_errors(arguments):
        where = ".".join(map(str, error.path)) or "the arguments"
        raise InputError(f"In {where}, {error.message[:MAX_PROBLEM_CHARS]}.")


def _plain(given: Any, root: Any, depth: int, budget: Iterator[int]) -> dict[str, Any]:
    if depth < 0 or next(budget, None) is None:
        return {}
    node = followed(given, root)

    def inner(part: Any) -> dict[str, Any]:
        return _plain(part, root, depth - 1, budget)

    made: dict[str, Any] = {}
    fields: dict[str, Any] = {}
    required = _list(node.get("required"))
    for part in map(inner, _list(node.get("allOf"))):
        fields |= part.pop("properties", {})
        required = [*required, *part.pop("required", [])]
        made |= part
    if types := [each for each in _TYPES if each == node.get("type") or each in _list(node.get("type"))]:
        types += ["null"] if node.get("nullable") is True else []
        made["type"] = types[0] if len(types) == 1 else types
    if description := described(node.get("description")):
        made["description"] = description
    if values := [node["const"]] if "const" in node else _list(node.get("enum")):
        made["enum"] = values
    made |= {key: node[key] for key in ("minimum", "maximum") if isinstance(node.get(key), int | float)}
    if choices := _list(node.get("anyOf")) or _list(node.get("oneOf")):
        made["anyOf"] = list(map(inner, choices))
    if "array" in types:
        made["items"] = inner(node.get("items"))
    with suppress(AttributeError):
        own = node.get("properties", {}).items()
        fields |= {str(name): inner(part) for name, part in own if not followed(part, root).get("readOnly")}
    if fields:
        made |= {"properties": fields, "required": [name for name in fields if name in required]}
    return made


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
