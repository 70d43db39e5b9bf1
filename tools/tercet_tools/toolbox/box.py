"""The registry: every tool that exists in this process, handed out by grant."""

import asyncio
import logging
import re
from collections.abc import Collection, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from tercet_tools.errors import ServiceError
from tercet_tools.imports import load
from tercet_tools.place import TERMINAL
from tercet_tools.toolbox.built_in import MAKERS, NEED_SANDBOX
from tercet_tools.toolbox.grants import EVERY, Grants, covers
from tercet_tools.toolbox.services import Link, Listed
from tercet_tools.toolbox.tool import Caller, Free, Maker, Tool
from tercet_tools.values import Value

if TYPE_CHECKING:
    from tercet_tools.toolbox.shortlist import Shortlist

log = logging.getLogger(__name__)

MAX_OFFERED = 8  # Of the services' tools, in one prompt.
MAX_NAMED = 10

_FIT_TO_SHOW = re.compile(r"[\w./-]{1,100}", re.ASCII)  # A tool's name goes into the question that asks for a press.


class Offer(Value):
    """The services' tools that one turn gets. It is journalled, since a service may list others in a replay."""

    listed: tuple[Listed, ...] = ()
    unusable: tuple[str, ...] = ()  # A sentence for each service that could not be asked.


class Toolbox:
    """No service is started, and nothing heavy is imported, before a role needs it."""

    def __init__(self, grants: Grants | None = None, home: Path = Path(), more: Mapping[str, Maker] = {}) -> None:
        self.grants, self._home = grants or Grants(), home
        self._makers = {name: make for name, make in {**MAKERS, **more}.items() if name in self.grants.tools}
        self._links: dict[str, Link] = {}
        self._shortlist: Shortlist | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.gather(*(link.close() for link in self._links.values()))

    async def offer(self, grants: Collection[str], caller: Caller, request: str) -> Offer:
        """All of the services' tools that `grants` cover, or of many, those that bear on the request, best first."""
        named = {grant.partition(".")[0] for grant in grants}
        asked = [
            name for name in self.grants.services if named & {name, EVERY} and self.serves(name, caller.place.server)
        ]
        offers = await asyncio.gather(*map(self._ask, asked))
        listed = [each for offer in offers for each in offer.listed if covers(grants, each.name)]
        if len(listed) > MAX_OFFERED:
            await load(module := "tercet_tools.toolbox.shortlist")
            self._shortlist = self._shortlist or import_module(module).Shortlist()
            listed = await self._shortlist.best(listed, request, await caller.memory.embedder(), MAX_OFFERED)
        return Offer(listed=tuple(listed), unusable=tuple(line for offer in offers for line in offer.unusable))

    def tools(self, grants: Collection[str], caller: Caller, offer: Offer) -> list[Tool[Any]]:
        """Grants and marks are as the settings stand now, however old the offer is."""
        off = () if caller.sandbox.backend else NEED_SANDBOX
        own = [make(caller) for name, make in self._makers.items() if covers(grants, name) and name not in off]
        usable = (
            each
            for each in offer.listed
            if covers(grants, each.name) and self.serves(each.service, caller.place.server)
        )
        by_function: dict[str, Tool[Any]] = {}
        for tool in (*own, *map(self._tool, usable)):
            by_function.setdefault(tool.function, tool)
        return list(by_function.values())

    def serves(self, name: str, server: str) -> bool:
        service = self.grants.services.get(name)
        return service is not None and (not service.servers or server in (TERMINAL.server, *map(str, service.servers)))

    async def check(self, name: str) -> tuple[str, list[str]]:
        """What a service offers, and a sentence for each slip in its settings. An API itself is not called."""
        service, listed = self.grants.services[name], await self._listing(name)
        idle = [mark for mark in service.read_only if not any(each.is_marked(mark) for each in listed)]
        names = ", ".join(each.own_name for each in listed[:MAX_NAMED]) + ", …" * (len(listed) > MAX_NAMED)
        pressed = sum(not self._only_reads(each) for each in listed)
        text = f"Its tools: {names}. {pressed} of {len(listed)} need a press."
        return text, [f"`read_only` has {mark!r}, which matches none of them. Correct it." for mark in idle]

    async def _listing(self, service: str) -> Sequence[Listed]:
        return [each for each in await (await self._link(service)).listing() if _FIT_TO_SHOW.fullmatch(each.own_name)]

    def _only_reads(self, listed: Listed) -> bool:
        """What a service says of itself counts for nothing."""
        return any(map(listed.is_marked, self.grants.services[listed.service].read_only))

    async def _ask(self, service: str) -> Offer:
        try:
            return Offer(listed=tuple(await self._listing(service)))
        except ServiceError as error:
            log.warning("%s", error)
            return Offer(unusable=(error.public,))

    def _tool(self, listed: Listed) -> Tool[Free]:
        async def run(arguments: Free) -> str:
            return await (await self._link(listed.service)).call(listed.own_name, arguments.model_dump(mode="json"))

        return Tool(
            listed.name,
            listed.description,
            Free,
            run,
            sends_to=listed.service,
            changes=not self._only_reads(listed),
            is_private=not self.grants.services[listed.service].public,
            schema=listed.parameters,
        )

    async def _link(self, name: str) -> Link:
        service = self.grants.services[name]
        module, kind = ("openapi", "Api") if service.openapi else ("mcp_servers", "McpServer")
        await load(module := f"tercet_tools.toolbox.{module}")
        if name not in self._links:
            self._links[name] = getattr(import_module(module), kind)(name, service, self._home)
        return self._links[name]
