"""An HTTP API as tools, one for each operation of its OpenAPI file."""

import asyncio
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import aiohttp
import yaml
from yarl import URL

from tercet_tools.errors import InputError, ServiceError
from tercet_tools.toolbox.grants import Service, revealed
from tercet_tools.toolbox.schemas import as_parameters, described, followed
from tercet_tools.toolbox.services import Listed
from tercet_tools.units import MIB
from tercet_tools.uploads import decode

MAX_FILE_MIB = 20
MAX_RESPONSE_BYTES = MIB
METHODS = ("get", "head", "post", "put", "patch", "delete")
BODY = "body"
FORM = "application/x-www-form-urlencoded"

_PLACES = ("path", "query", "header", "cookie", "formData", BODY)
# A model sets none of these, whatever the file says.
_OWN_HEADERS = ("authorization", "cookie", "host", "accept", "content-type", "content-length", "transfer-encoding")


@dataclass(frozen=True)
class _Operation:
    listed: Listed
    path: str
    places: Mapping[str, str]  # Where each argument goes: `path`, `query`, `header`, `formData`, or a body's type.
    joined: frozenset[str]  # Lists that travel as one value, with commas.


class Api:
    def __init__(self, name: str, service: Service, home: Path) -> None:
        self._name, self._service = name, service
        self._file = home / (service.openapi or Path()).expanduser()
        self._operations: dict[str, _Operation] = {}
        self._base = URL()

    async def listing(self) -> list[Listed]:
        if not self._operations:
            self._base, self._operations = await asyncio.to_thread(self._read)
        return [operation.listed for operation in self._operations.values()]

    async def call(self, tool: str, arguments: Mapping[str, Any]) -> str:
        await self.listing()
        if not (operation := self._operations.get(tool)):
            raise InputError("The API no longer has this operation.")
        url, options = self._request(operation, arguments)
        try:
            async with asyncio.timeout(self._service.timeout_s), aiohttp.ClientSession() as session:
                session._retry_connection = False  # It would send a PUT or a DELETE again after a lost connection.
                # A redirect could take the operator's key to another host.
                async with session.request(operation.listed.method, url, allow_redirects=False, **options) as response:
                    text = await _text_of(response)
        except TimeoutError:
            raise self._service.silent(self._name) from None
        except aiohttp.ClientConnectorError as error:
            raise self._service.unusable(self._name, described(error), "Check its `url`") from error
        except aiohttp.ClientError as error:
            raise ServiceError(f"{self._name} broke off the call, which may or may not have been done.") from error
        if response.status >= 300:
            raise InputError(f"HTTP {response.status}. {text}")
        return text or f"Done: HTTP {response.status}."

    async def close(self) -> None:
        """Each call has its own connection."""

    def _request(self, operation: _Operation, arguments: Mapping[str, Any]) -> tuple[URL, dict[str, Any]]:
        path, options = quote(operation.path, safe="/{}:@,;=%"), dict[str, Any]()
        pairs: dict[str, list[tuple[str, str]]] = {"query": [], "header": [], "formData": []}
        for name, value in arguments.items():
            place, texts = operation.places[name], _texts(value)
            if place == "path":
                if {"", ".", ".."} & set(",".join(texts).split("/")):
                    raise InputError(f"{name} cannot be empty, or lead to another path.")
                path = path.replace(f"{{{quote(name)}}}", quote(",".join(texts), safe=""))
            elif place in pairs:
                is_joined = texts and (name in operation.joined or place == "header")
                pairs[place] += [(name, text) for text in ([",".join(texts)] if is_joined else texts)]
            elif place == FORM and isinstance(value, dict):
                pairs["formData"] += [(key, text) for key, each in value.items() for text in _texts(each)]
            else:
                options["data"] = aiohttp.JsonPayload(value, content_type=place)
        if not all(text.isascii() and text.isprintable() for _, text in pairs["header"]):
            raise InputError("A header takes one line of ASCII.")
        options |= {"data": aiohttp.FormData(pairs["formData"])} if pairs["formData"] else {}
        options["headers"] = {"User-Agent": "Tercet", **dict(pairs["header"]), **revealed(self._service.headers)}
        url = self._base.with_path(self._base.raw_path.rstrip("/") + path, encoded=True)
        return url.with_query(
            [*self._base.query.items(), *pairs["query"], *revealed(self._service.query).items()]
        ), options

    def _read(self) -> tuple[URL, dict[str, _Operation]]:
        fix = f"Give {self._file} as OpenAPI 2 or 3, in JSON or YAML"
        try:
            if self._file.stat().st_size > MAX_FILE_MIB * MIB:
                raise InputError(f"its file is over {MAX_FILE_MIB} MiB")
            text = decode(self._file.read_bytes()).strip()
            document = json.loads(text) if text.startswith("{") else yaml.safe_load(text)
            if not isinstance(document, dict) or not (operations := dict(self._each(document))):
                raise InputError("its file has no operation under `paths`")
            base = URL(self._service.url or _own_address(document))
        except (OSError, ValueError, InputError, yaml.YAMLError, RecursionError) as error:
            raise self._service.unusable(self._name, described(error), fix) from error
        except (AttributeError, LookupError, TypeError) as error:
            raise self._service.unusable(self._name, f"its file is not laid out as OpenAPI: {error!r}", fix) from error
        if base.scheme not in ("http", "https") or not base.host:
            raise self._service.unusable(self._name, "its file names no whole address", "Set its `url`")
        return base, operations

    def _each(self, document: dict[str, Any]) -> Iterator[tuple[str, _Operation]]:
        for path, given in (document.get("paths") or {}).items():
            item = followed(given, document)
            for method in (method for method in METHODS if method in item and path.startswith("/")):
                if operation := self._operation(document, path, method, item):
                    yield operation.listed.own_name, operation

    def _operation(
        self, document: dict[str, Any], path: str, method: str, item: Mapping[str, Any]
    ) -> _Operation | None:
        """None for one that needs a body which is neither JSON nor a form."""
        own = item[method]
        listed = [followed(each, document) for part in (item, own) for each in part.get("parameters") or ()]
        if odd := [each["in"] for each in listed if each.get("in", "query") not in _PLACES]:
            raise InputError(f"{method} {path} has a parameter in {odd[0]!r}, which is none of {', '.join(_PLACES)}")
        body = followed(own.get("requestBody"), document)
        if kind := next((kind for kind in body.get("content", ()) if "json" in kind or kind == FORM), None):
            listed.append({**body, **(body["content"][kind] or {}), "name": BODY, "in": kind})
        elif body.get("required"):
            return None
        if any(each.get("required") for each in listed if each.get("type") == "file"):  # Swagger 2's upload.
            return None
        listed = [each for each in listed if each.get("type") != "file"]
        operators = {name.lower() for name in (*self._service.headers, *self._service.query)}
        parameters: dict[str, Mapping[str, Any]] = {
            name: {"name": name, "in": "path"} for name in re.findall(r"\{(.+?)\}", path)
        }
        for each in (each for each in listed if each.get("in", "cookie") != "cookie"):
            name = str(each["name"])
            if name.lower() not in (*operators, *(_OWN_HEADERS if each["in"] == "header" else ())):
                is_taken = name in parameters and parameters[name]["in"] != each["in"]
                if not is_taken or "/" in each["in"] or each["in"] == BODY:
                    parameters[f"request_{name}" if is_taken else name] = each
        schema = {
            "properties": {
                name: {"description": each.get("description"), **followed(each.get("schema", each), document)}
                for name, each in parameters.items()
            },
            "required": [name for name, each in parameters.items() if each.get("required") or each["in"] == "path"],
        }
        given = str(own.get("operationId") or "")
        name = re.sub(r"[^A-Za-z0-9-]+", "_", given if given and given.isascii() else f"{method} {path}").strip("_")
        words = dict.fromkeys(described(own.get(key)) for key in ("summary", "description"))
        return _Operation(
            Listed(
                service=self._name,
                own_name=name,
                description=described(" ".join(words)) or f"{method.upper()} {path}",
                parameters=as_parameters(schema, document),
                method=method.upper(),
            ),
            path,
            {name: "application/json" if each["in"] == BODY else each["in"] for name, each in parameters.items()},
            frozenset(name for name, each in parameters.items() if _is_joined(each, is_swagger="swagger" in document)),
        )


def _is_joined(parameter: Mapping[str, Any], *, is_swagger: bool) -> bool:
    return parameter.get("collectionFormat") != "multi" if is_swagger else parameter.get("explode") is False


def _own_address(document: Mapping[str, Any]) -> str:
    if "host" in document:
        schemes = document.get("schemes") or ["https"]
        return f"{'https' if 'https' in schemes else 'http'}://{document['host']}{document.get('basePath', '')}"
    server = (document.get("servers") or [{"url": ""}])[0]
    return re.sub(r"\{(.+?)\}", lambda name: str(server["variables"][name[1]]["default"]), server["url"])


def _texts(value: object) -> list[str]:
    values = value if isinstance(value, list) else [value]
    return [each if isinstance(each, str) else json.dumps(each) for each in values if each is not None]


async def _text_of(response: aiohttp.ClientResponse) -> str:
    content = bytearray()
    async for chunk in response.content.iter_any():
        content += chunk
        if len(content) > MAX_RESPONSE_BYTES:
            return f"{content[:MAX_RESPONSE_BYTES].decode(errors='replace')}\n(The rest was not read. Ask for less.)"
    if b"\0" in content:
        return f"({len(content):,} bytes of {response.content_type}, which is not text.)"
    try:
        return content.decode(response.charset or "utf-8", errors="replace").strip()
    except LookupError:
        return content.decode(errors="replace").strip()
