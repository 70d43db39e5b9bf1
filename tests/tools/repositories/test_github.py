"""What GitHub's REST API does besides succeeding."""

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from tercet_tools.repositories.git import GitFailed
from tercet_tools.repositories.github import pull_diff
from tercet_tools.repositories.hosts import GitHub


async def test_a_renamed_repository_is_followed_and_limits_are_named():
    asked = []

    async def answer(http):
        asked.append(http.path)
        match http.path.split("/")[3]:
            case "renamed":
                raise web.HTTPMovedPermanently(f"{github.api_url}/repositories/1/pulls/7")
            case "astray":
                raise web.HTTPMovedPermanently(str(server.make_url("/not/the/api")))
            case "large":
                return web.json_response({"errors": [{"field": "diff", "code": "too_large"}]}, status=406)
            case "busy":
                return web.json_response({"message": "API rate limit exceeded for 203.0.113.7."}, status=403)
        return web.Response(text="+y = 2")

    app = web.Application()
    app.router.add_get("/{path:.*}", answer)
    async with TestServer(app) as server:
        github = GitHub(api_url=str(server.make_url("/api")))
        assert await pull_diff(github, "renamed/shop", "7") == b"+y = 2"
        for owner, cause in {"astray": "HTTP 301", "large": "300 files", "busy": "no more requests"}.items():
            with pytest.raises(GitFailed, match=cause) as raised:
                await pull_diff(github, f"{owner}/shop", "7")
            assert "203.0" not in str(raised.value)
    assert "/not/the/api" not in asked
