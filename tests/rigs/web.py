"""A small web on loopback: pages, a SearXNG and Brave's Search API, behind a stubbed resolver.

Every name resolves to a server of the test's own or to nothing. So no packet leaves, whatever the guard does.
"""

import socket
from contextlib import asynccontextmanager

import aiohttp
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from tercet_tools.web import fetching

BRAVE_KEY = "BSA-made-up-key-for-tests"


class Site:
    """`pages` maps a path to text, or to a function that gives the response. `results` maps a word to addresses."""

    def __init__(self):
        self.pages, self.results, self.asked = {}, {}, []
        self.server = RawTestServer(self._answer, host="127.0.0.1")

    @property
    def url(self):
        return f"http://127.0.0.1:{self.server.port}"

    @property
    def queries(self):
        return [request.query["q"] for request in self.asked if "q" in request.query]

    @property
    def paths(self):
        return [request.path for request in self.asked if "q" not in request.query]

    async def _answer(self, request):
        self.asked.append(request)
        engines = {"/search": self._searxng, "/res/v1/web/search": self._brave}
        page = self.pages.get(request.path) or engines.get(request.path)
        if isinstance(page, str):
            return web.Response(text=page, content_type="text/html" if page.startswith("<") else "text/plain")
        response = page(request) if page else web.Response(status=404)
        return response if isinstance(response, web.StreamResponse) else await response

    def _found(self, request, snippet):
        urls = [url for word, urls in self.results.items() if word in request.query["q"] for url in urls]
        return [{"url": url, "title": "A page", snippet: "Salt &amp; pepper"} for url in urls]

    def _searxng(self, request):
        if request.query.get("format") != "json":
            return web.Response(text="<html></html>", content_type="text/html")
        results = [{**each, "engine": "made up", "score": 1.0} for each in self._found(request, "content")]
        return web.json_response({"query": request.query["q"], "results": results, "unresponsive_engines": []})

    def _brave(self, request):
        query, count = request.query["q"], int(request.query.get("count", 20))
        if request.headers.get("X-Subscription-Token") != BRAVE_KEY:
            return web.json_response({"error": {"code": "SUBSCRIPTION_TOKEN_INVALID"}}, status=422)
        if len(query) > 400 or len(query.split()) > 50 or not 1 <= count <= 20:
            return web.json_response({"error": {"code": "VALIDATION"}}, status=422)
        results = self._found(request, "description")[:count]
        return web.json_response({"type": "search", **({"web": {"results": results}} if results else {})})


@asynccontextmanager
async def small_web(monkeypatch):
    """`site.test` passes for a public host, and `inside.test` is what it is: a server on loopback."""
    site, inside = Site(), Site()
    real_lookup, real_guard = socket.getaddrinfo, fetching._public_socket

    def lookup(host, *arguments, **options):
        if host == "127.0.0.1":
            return real_lookup(host, *arguments, **options)
        if not site.names.get(host):
            raise socket.gaierror(socket.EAI_NONAME, "The test has no such name.")
        server = site.names[host].pop(0) if site.names[host][1:] else site.names[host][0]
        return [(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP, "", ("127.0.0.1", server.server.port))]

    def guard(info):
        host, port, *_ = info[4]
        if (host, port) == ("127.0.0.1", site.server.port):
            return socket.socket(*info[:3])
        return real_guard(info)

    async with site.server, inside.server:
        site.inside, site.names = inside, {"site.test": [site], "inside.test": [inside]}
        monkeypatch.setattr(aiohttp.connector, "DefaultResolver", aiohttp.ThreadedResolver)
        monkeypatch.setattr(socket, "getaddrinfo", lookup)
        monkeypatch.setattr(fetching, "_public_socket", guard)
        yield site


def moved(to):
    return lambda _: web.Response(status=302, headers={"Location": to})
