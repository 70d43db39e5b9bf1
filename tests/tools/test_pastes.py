import asyncio
import re

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer
from pydantic import ValidationError

from tercet_tools.web import pastes
from tercet_tools.web.hosts import PASTE_HOSTS, PasteHost, host_for
from tercet_tools.web.links import find_links
from tercet_tools.web.pastes import Links, read_links


class Site:
    """A paste host on loopback, which records what it was asked for."""

    def __init__(self):
        self.asked = []
        self.moved_to = None
        self.server = RawTestServer(self.answer)

    async def __aenter__(self):
        await self.server.start_server()
        self.url = f"http://127.0.0.1:{self.server.port}"
        self.host = PasteHost(page=rf"{re.escape(self.url)}/(?P<id>[\w.]+)", raw=f"{self.url}/raw/{{id}}")
        return self

    async def __aexit__(self, *_):
        await self.server.close()

    async def answer(self, request):
        self.asked.append(request.path)
        match request.path.removeprefix("/raw/"):
            case "missing":
                return web.Response(status=404)
            case "broken":
                return web.Response(status=500)
            case "login":
                return web.Response(text="<html>", content_type="text/html")
            case "empty":
                return web.Response(text="")
            case "moved":
                return web.Response(status=302, headers={"Location": self.moved_to})
            case "loop":
                return web.Response(status=302, headers={"Location": "/raw/loop"})
            case "slow":
                await asyncio.Event().wait()
            case "endless":
                response = web.StreamResponse()
                await response.prepare(request)
                while True:
                    await response.write(b"x" * 65536)
                    await asyncio.sleep(0)
        return web.Response(body="café\r\n".encode("cp1252"))


@pytest.fixture
async def site():
    async with Site() as site:
        yield site


async def test_listed_links_are_read_once_each_as_files(site):
    links = await read_links(f"It's at <{site.url}/abc>, {site.url}/abc and [here]({site.url}/a.py#L3).", [site.host])
    assert [upload.files for upload in links.uploads] == [{"abc.txt": "café\n"}, {"a.py": "café\n"}]
    assert links.unread == ()
    assert sorted(site.asked) == ["/raw/a.py", "/raw/abc"]


@pytest.mark.parametrize(
    ("page", "reason"),
    [
        ("missing", "not found"),
        ("broken", "HTTP 500"),
        ("login", "web page"),
        ("empty", "empty"),
        ("loop", "redirects too many times"),
        ("endless", "too large"),
    ],
)
async def test_a_link_that_fails_is_named_and_the_others_are_read(site, page, reason):
    links = await read_links(f"{site.url}/{page} {site.url}/abc", [site.host])
    (sentence,) = links.unread
    assert sentence.startswith(f"{site.url}/{page} was not read: ")
    assert reason in sentence
    assert len(links.uploads) == 1


async def test_a_host_that_never_answers_is_given_up(site, monkeypatch):
    monkeypatch.setattr(pastes, "LINKS_TIMEOUT_S", 0.05)
    assert "too slow" in (await read_links(f"{site.url}/slow", [site.host])).unread[0]


async def test_an_unlisted_host_is_never_contacted_even_by_a_redirect(site):
    async with Site() as other:
        site.moved_to = f"{other.url}/raw/abc"
        text = f"{other.url}/abc {site.url}/moved"
        links = await read_links(text, [site.host])
        assert other.asked == []
        assert "on a listed host" in links.unread[0]
        assert "redirects to a host that is not listed" in links.unread[1]
        assert len((await read_links(text, [site.host, other.host])).uploads) == 2


async def test_links_beyond_the_count_are_named_and_not_fetched(site):
    links = await read_links(" ".join(f"{site.url}/p{number}" for number in range(6)), [site.host])
    assert len(site.asked) == len(links.uploads) == pastes.MAX_LINKS
    assert links.unread == (f"{site.url}/p5 was not read: there are too many links, and the limit is 5.",)


async def test_a_hosts_caveat_is_passed_on(site):
    links = await read_links(f"{site.url}/abc", [site.host.model_copy(update={"caveat": "Only one file."})])
    assert links.uploads[0].omitted == ("Only one file.",)


@pytest.mark.parametrize(
    "text",
    [
        "domain('https://a.b') == 'a.b'",
        'get(f"see https://a.b/{x}")',
        "domain(“https://a.b”)",
        "`https://a.b` and ``https://c.d``",
        "```python\n# https://a.b\n```",
        '"""\nhttps://a.b\n"""',
        "https://discord.com/channels/1/2/3 https://ptb.discord.com/channels/1/2/3",
    ],
)
async def test_addresses_in_code_and_discord_messages_are_no_links(text):
    assert await read_links(text, []) == Links()


def test_apostrophes_and_punctuation_do_not_hide_a_link():
    text = "It's at https://a.b/c, but the users' copy (https://a.b/d_(e)) isn't: **https://a.b/f**."
    assert find_links(text) == ["https://a.b/c", "https://a.b/d_(e)", "https://a.b/f"]


@pytest.mark.parametrize(
    ("page", "raw"),
    [
        ("http://www.pastebin.com/Ab1/", "https://pastebin.com/raw/Ab1"),
        ("https://pastebin.com/raw/Ab1", "https://pastebin.com/raw/Ab1"),
        ("https://gist.github.com/me/0af#file-a-py", "https://gist.githubusercontent.com/me/0af/raw"),
        ("https://gist.github.com/me/0af/raw/1b/a.py", "https://gist.githubusercontent.com/me/0af/raw/1b/a.py"),
        ("https://github.com/me/r.py/blob/main/a.py?plain=1#L2", "https://raw.githubusercontent.com/me/r.py/main/a.py"),
        ("https://raw.githubusercontent.com/me/r/main/a.py", "https://raw.githubusercontent.com/me/r/main/a.py"),
        ("https://paste.pythondiscord.com/AB12", "https://paste.pythondiscord.com/raw/AB12"),
        ("https://bpa.st/AB12", "https://bpa.st/raw/AB12"),
        ("https://dpaste.com/AB12", "https://dpaste.com/AB12.txt"),
        ("https://pastes.dev/Ab1", "https://api.pastes.dev/Ab1"),
        ("https://mclo.gs/Ab1", "https://api.mclo.gs/1/raw/Ab1"),
    ],
)
def test_a_default_host_rewrites_a_page_to_its_raw_text(page, raw):
    assert host_for(page, PASTE_HOSTS).raw_url(page) == raw


@pytest.mark.parametrize(
    "link", ["https://pastebin.com.a.test/x", "https://pastebin.com@a.test/x", "https://github.com/me/r"]
)
def test_a_lookalike_or_a_page_that_is_no_file_is_not_listed(link):
    assert host_for(link, PASTE_HOSTS) is None


@pytest.mark.parametrize(
    ("page", "raw", "fault"),
    [
        ("(?P<host>.+)", "https://{host}/raw", "fixed host"),
        ("(", "https://a.test/raw", "not a regular expression"),
        ("(?P<id>.+)", "https://a.test/{key}", "no group"),
    ],
)
def test_a_mistake_in_an_operators_host_is_named(page, raw, fault):
    with pytest.raises(ValidationError, match=fault):
        PasteHost(page=page, raw=raw)
