"""What the SDK's own server never does: list its tools in pages, and answer when the test says so."""

import asyncio

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from tercet_tools.toolbox.grants import Service
from tercet_tools.toolbox.mcp_servers import McpServer
from tests.rigs.model import Hold

PAGES = {None: ("first", "b"), "b": ("second", "c"), "c": ("third", None)}


@pytest.fixture
async def desk(tmp_path):
    """While its call is held, it refuses to list its tools, as a busy server would fail to."""
    hold = Hold({"content": [{"type": "text", "text": "Done."}]})

    async def answer(request):
        message = await request.json()
        given = message.get("params") or {}
        if "id" not in message:
            return web.Response(status=202)
        if message["method"] == "initialize":
            reply = {"result": {**given, "capabilities": {}, "serverInfo": given["clientInfo"]}}
        elif message["method"] == "tools/call":
            reply = {"result": await hold.wait()}
        elif hold.arrived.is_set():
            reply = {"error": {"code": -32603, "message": "Busy."}}
        else:
            name, cursor = PAGES[given.get("cursor")]
            reply = {"result": {"tools": [{"name": name, "inputSchema": {}}], "nextCursor": cursor}}
        return web.json_response({"jsonrpc": "2.0", "id": message["id"], **reply})

    app = web.Application()
    app.router.add_post("/mcp", answer)
    async with TestServer(app, host="127.0.0.1") as server:
        link = McpServer("desk", Service(url=str(server.make_url("/mcp")), timeout_s=250), tmp_path)
        yield link, hold
        hold.release()
        await link.close()


async def test_every_page_of_tools_is_read_and_one_jobs_listing_leaves_anothers_call_alone(desk):
    link, hold = desk
    call = asyncio.create_task(link.call("third", {}))
    await hold.arrived.wait()
    assert [each.own_name for each in await link.listing()] == ["first", "second", "third"]
    hold.release()
    assert await call == "Done."
