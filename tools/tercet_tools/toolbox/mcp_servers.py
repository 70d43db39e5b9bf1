"""An MCP server, through AutoGen's workbench. It is started on first use, and again whenever it has died."""

import asyncio
import atexit
import inspect
import json
import logging
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from autogen_ext.tools.mcp import (
    McpServerParams,
    McpWorkbench,
    SseServerParams,
    StdioServerParams,
    StreamableHttpServerParams,
)
from mcp import McpError, types

from tercet_tools.errors import InputError, ServiceError
from tercet_tools.toolbox.grants import Service, revealed
from tercet_tools.toolbox.schemas import as_parameters, described
from tercet_tools.toolbox.services import Listed

log = logging.getLogger(__name__)

MAX_LISTED_PAGES = 100
MIN_START_S = 40.0  # `npx` and `uvx` may have to download the server first.
REST_S = 30.0  # After a failed start, so that not every job waits for the same failure.

for _name in ("autogen_ext.tools.mcp", "mcp.client"):  # They log a traceback for what is reported here in a line.
    logging.getLogger(_name).setLevel(logging.CRITICAL)


class _Workbench(McpWorkbench):
    """Its `list_tools` drops `$defs`, `call_tool` takes a result with a link for a failure, and `stop` can hang."""

    async def tools(self) -> list[types.Tool]:
        assert self._actor
        first: Any = await self._actor.call("list_tools", None)
        session = inspect.getcoroutinelocals(first)["self"]  # The actor takes no cursor, and keeps its session hidden.
        pages: list[types.ListToolsResult] = [await first]
        while (cursor := pages[-1].nextCursor) and len(pages) < MAX_LISTED_PAGES:
            pages.append(await session.list_tools(params=types.PaginatedRequestParams(cursor=cursor)))
        return list({tool.name: tool for page in pages for tool in page.tools}.values())

    async def call(self, tool: str, arguments: Mapping[str, Any]) -> types.CallToolResult:
        assert self._actor
        result = await (await self._actor.call("call_tool", {"name": tool, "kargs": dict(arguments)}))
        assert isinstance(result, types.CallToolResult)
        return result

    async def stop(self) -> None:
        actor, self._actor = self._actor, None
        if actor:
            atexit.unregister(actor._sync_shutdown)
            if session := actor._actor_task:
                session.cancel()
                await asyncio.wait([session])


class McpServer:
    def __init__(self, name: str, service: Service, home: Path) -> None:
        self._name, self._service, self._home = name, service, home
        self._bench: _Workbench | None = None
        self._tools: list[types.Tool] = []
        self._calls = 0  # Under way.
        self._starting = asyncio.Lock()
        self._failure: tuple[float, ServiceError] | None = None

    async def listing(self) -> list[Listed]:
        await self._alive()
        return await asyncio.to_thread(lambda: list(map(self._listed, self._tools)))

    async def call(self, tool: str, arguments: Mapping[str, Any]) -> str:
        bench = await self._alive()  # So that a death between calls costs none, and no call is ever sent twice.
        self._calls += 1
        try:
            result = await asyncio.wait_for(bench.call(tool, arguments), self._service.timeout_s)
        except TimeoutError:
            raise self._service.silent(self._name) from None
        except Exception as error:  # The transports share no narrower type.
            if isinstance(error, McpError) and error.error.code == types.INVALID_PARAMS:
                raise InputError(str(error)) from error
            log.warning("A call of %s.%s broke off: %s.", self._name, tool, _cause(error))
            raise ServiceError(f"{self._name} broke off the call, which may or may not have been done.") from error
        finally:
            self._calls -= 1
        text = "\n".join(map(_text_of, result.content)).strip()
        if not text and result.structuredContent:
            text = json.dumps(result.structuredContent, ensure_ascii=False)
        if result.isError:
            raise InputError(text or "It failed, and gave no reason.")
        return text

    async def close(self) -> None:
        bench, self._bench = self._bench, None
        if bench:
            await bench.stop()

    async def _alive(self) -> _Workbench:
        """The workbench does not notice a death, so the server is asked for its tools each time."""
        async with self._starting:
            if self._bench and self._calls:  # One that is busy with another job's call must not be taken for dead.
                return self._bench
            if self._bench:
                try:
                    self._tools = await asyncio.wait_for(self._bench.tools(), self._service.timeout_s)
                    return self._bench
                except Exception as error:
                    log.warning("The MCP server %s is started again: %s.", self._name, _cause(error))
                    await self.close()
            if self._failure and time.monotonic() < self._failure[0]:
                raise self._failure[1].with_traceback(None)
            self._bench = _Workbench(self._parameters())
            try:
                await self._bench.start()
                self._tools = await asyncio.wait_for(self._bench.tools(), self._patience_s)
                return self._bench
            except Exception as error:
                await self.close()
                fix = (
                    "Run its `command` by hand to see why" if self._service.command else "Check its `url` and `headers`"
                )
                self._failure = time.monotonic() + REST_S, self._service.unusable(self._name, _cause(error), fix)
                raise self._failure[1] from error

    @property
    def _patience_s(self) -> float:
        return max(self._service.timeout_s, MIN_START_S)

    def _parameters(self) -> McpServerParams:
        service, url = self._service, self._service.url or ""
        never_s = 2 * self._patience_s  # The time limits above come first.
        if service.command:
            # The SDK passes on only HOME, PATH and a few more of Tercet's own variables.
            command, *args = service.command
            env = revealed(service.env)
            return StdioServerParams(command=command, args=args, env=env, cwd=self._home, read_timeout_seconds=never_s)
        kind = SseServerParams if url.rstrip("/").endswith("/sse") else StreamableHttpServerParams
        return kind(url=url, headers=revealed(service.headers), timeout=never_s, sse_read_timeout=max(never_s, 300))

    def _listed(self, tool: types.Tool) -> Listed:
        parameters = as_parameters(tool.inputSchema, tool.inputSchema)
        return Listed(
            service=self._name, own_name=tool.name, description=described(tool.description), parameters=parameters
        )


def _text_of(part: types.ContentBlock) -> str:
    match part:
        case types.TextContent(text=text) | types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
            return text
        case types.ResourceLink(uri=uri) | types.EmbeddedResource(resource=types.BlobResourceContents(uri=uri)):
            return str(uri)
    return f"(Some {part.type} data, which is not shown.)"


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return "it did not answer in time" if isinstance(error, TimeoutError) else described(error) or "it has stopped"
