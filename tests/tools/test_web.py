import asyncio
import gzip

import pytest
from aiohttp import web

from tercet_tools.errors import InputError, ServiceError
from tercet_tools.web import fetching, pages, searching
from tercet_tools.web.fetching import NotFetched, fetch, is_public, origin
from tercet_tools.web.pages import Page, read_page
from tercet_tools.web.searching import WebSearch
from tercet_tools.web.tools import CUT, MAX_TEXT_CHARS, pages_in, web_tools
from tests.rigs.web import BRAVE_KEY, moved, small_web
from tests.tools.test_uploads import a_pdf

ARTICLE = "The café on the bridge opened in 1932, and it has served the same soup to every ferry crew since. " * 4
HTML = f"""<html><head><meta charset="windows-1252"><title>The café</title><script>track()</script></head><body>
<nav><a href="/">Home</a> <a href="/shop">Shop</a></nav><article><p>{ARTICLE}</p></article>
<footer>Cookie settings</footer></body></html>"""


@pytest.fixture
async def site(monkeypatch):
    async with small_web(monkeypatch) as site:
        site.pages["/"], site.inside.pages["/"] = "public", "a canary"
        yield site


async def get(link, **options):
    return (await fetch(link, **{"max_bytes": 2**20, "timeout_s": 200, **options})).content


def read(link):
    return read_page(link, asyncio.Semaphore())


def test_only_public_addresses_count_as_public():
    """These are only judged as text. Nothing connects to them."""
    others = "127.0.0.2 0.0.0.0 10.1.2.3 172.31.0.1 192.168.1.1 169.254.7.7 100.64.0.1 192.0.0.77 198.18.0.1 224.0.0.9"
    others += " 255.255.255.255 ::1 :: fe80::7 fe80::7%eth0 fec0::7 fd12::7 ff0e::7 ::ffff:10.1.2.3 ::10.1.2.3"
    others += " 64:ff9b::10.1.2.3 64:ff9b:1::7 2002:a01:203:: 2001::7"
    assert [each for each in others.split() if is_public(each)] == []
    assert all(map(is_public, ["11.1.2.3", "172.32.0.1", "2a00::7", "64:ff9b::11.1.2.3"]))


async def test_a_private_address_is_refused_by_name_by_number_and_after_a_redirect(site):
    inside = site.inside
    for link in ("http://inside.test/", inside.url, f"http://[::ffff:127.0.0.1]:{inside.server.port}/"):
        site.pages |= {"/first": moved("/second"), "/second": moved(link)}
        for start in (link, "http://site.test/first"):
            with pytest.raises(NotFetched, match="private address"):
                await get(start)
    with pytest.raises(NotFetched):
        await get(f"http://2130706433:{inside.server.port}/")
    assert inside.asked == []
    assert await get(inside.url, trusted={origin(inside.url)}) == b"a canary"


async def test_the_address_that_was_checked_is_the_one_connected_to(site):
    site.names["turncoat.test"] = [site, site.inside]
    assert await get("http://turncoat.test/") == b"public"
    site.names["turncoat.test"] = [site, site.inside]
    site.pages["/again"] = moved("/")
    with pytest.raises(NotFetched, match="private address"):
        await get("http://turncoat.test/again")
    assert site.inside.asked == []


async def test_trust_in_a_host_does_not_pass_to_where_it_redirects(site):
    site.pages["/away"] = moved(site.inside.url)
    with pytest.raises(NotFetched, match="private address"):
        await get(f"{site.url}/away", trusted={origin(site.url)})
    assert site.inside.asked == []


async def test_a_public_address_is_reached_only_on_the_webs_ports(site, monkeypatch):
    monkeypatch.setattr(fetching, "is_public", lambda _: True)
    with pytest.raises(NotFetched, match="port other than"):
        await get(site.inside.url)
    monkeypatch.setattr(fetching, "PUBLIC_PORTS", [site.inside.server.port])
    assert await get(site.inside.url) == b"a canary"


async def test_size_time_redirects_and_schemes_are_limited(site):
    packed = gzip.compress(b"0" * 2**22)
    site.pages |= {
        "/packed": lambda _: web.Response(body=packed, headers={"Content-Encoding": "gzip"}),
        "/loop": moved("/loop"),
        "/ftp": moved("ftp://site.test/"),
        "/silent": lambda _: asyncio.Event().wait(),
    }
    assert len(packed) < 2**20
    assert len(await get("http://site.test/packed", max_bytes=2**22)) == 2**22
    reasons = {"packed": "too large", "loop": "too many times", "ftp": "not lead to a web address", "x": "not found"}
    for path, reason in reasons.items():
        with pytest.raises(NotFetched, match=reason):
            await get(f"http://site.test/{path}")
    with pytest.raises(NotFetched, match="too slow"):
        await get("http://site.test/silent", timeout_s=0.05)
    for link in ("", "http://", "http://[", "http://unknown.test/", "http://site.test:99999/"):
        with pytest.raises(NotFetched):
            await get(link)


async def test_a_page_gives_its_title_and_main_text(site):
    site.pages |= {"/old": moved("/cafe"), "/cafe": lambda _: web.Response(body=HTML.encode("cp1252"), headers=html)}
    html = {"Content-Type": "text/html"}
    page = await read("http://site.test/old")
    assert page == Page("The café", "http://site.test/cafe", ARTICLE.strip())


async def test_plain_text_is_read_and_what_has_no_text_is_named(site, monkeypatch):
    site.pages |= {
        "/a.txt": lambda _: web.Response(text="Привет\r\n", charset="koi8-r"),
        "/undeclared": lambda _: web.Response(body="“café”".encode("cp1252"), content_type="text/plain"),
        "/latin": lambda _: web.Response(
            body="“café”".encode("cp1252"), content_type="text/plain", charset="ISO-8859-1"
        ),
        "/blank": " ",
        "/picture": lambda _: web.Response(body=b"\x89PNG", content_type="image/png"),
        "/a.pdf": lambda _: web.Response(body=b"%PDF-1.4 broken", content_type="application/pdf"),
        "/cafe": HTML,
        "/report": lambda _: web.Response(body=a_pdf("One page.", "Two pages."), content_type="text/html"),
        "/odd": lambda _: web.Response(body=b"bcher-kva", content_type="text/plain", charset="punycode"),
    }
    report = (await read("http://site.test/report")).text
    assert ("One page." in report, "Two pages." in report, "%PDF" in report) == (True, True, False)
    assert (await read("http://site.test/odd")).text == "bcher-kva"
    assert await read("http://site.test/a.txt") == Page("a.txt", "http://site.test/a.txt", "Привет")
    for path in ("undeclared", "latin"):
        assert (await read(f"http://site.test/{path}")).text == "“café”"
    monkeypatch.setattr(pages, "EXTRACT_TIMEOUT_S", 0)
    reasons = {"blank": "no text", "picture": "not a page", "a.pdf": "PDF is damaged", "cafe": "took over"}
    for path, reason in reasons.items():
        with pytest.raises(NotFetched, match=reason):
            await read(f"http://site.test/{path}")


@pytest.mark.parametrize("provider", ["searxng", "brave"])
async def test_a_search_gives_each_web_address_once(site, provider):
    own = site.inside  # The operator's server may be private.
    search = WebSearch(**{f"{provider}_url": own.url}, brave_key=BRAVE_KEY).search
    own.results["soup"] = ["http://site.test/a", "magnet:?xt=1", "http://site.test/a", "http://site.test/b"]
    hits = await search("!!g soup & :fr " + "bread " * 200)
    assert [(hit.url, hit.snippet) for hit in hits] == [(f"http://site.test/{n}", "Salt & pepper") for n in "ab"]
    assert own.queries[0].startswith("g soup & fr bread")
    assert ("X-Subscription-Token" in own.asked[0].headers) == (provider == "brave")
    assert await search("nothing") == []
    with pytest.raises(InputError, match="empty"):
        await search(" ! ")


async def test_a_failed_search_tells_the_operator_the_fix_and_members_no_more(site, monkeypatch):
    monkeypatch.setattr(searching, "RATE_WAIT_S", 0)
    searxng, brave = WebSearch(searxng_url=site.url), WebSearch(brave_url=site.url, brave_key="wrong")
    silent = {"results": [], "unresponsive_engines": [["wikipedia", "timeout"]]}
    answers = {
        "search.formats": lambda _: web.Response(status=403),
        "limiter": lambda _: web.Response(status=429),
        "not a list of search results": "<html></html>",
        "wikipedia": lambda _: web.json_response(silent),
        "not listed": moved(site.inside.url),
    }
    for fix, answer in answers.items():
        site.pages["/search"] = answer
        with pytest.raises(ServiceError, match=fix) as failure:
            await searxng.search("soup")
        assert failure.value.public == "Web search failed. The operator's log has the cause."
    assert len(site.asked) == len(answers) + 1  # A refusal for the rate is tried once more.
    assert site.inside.asked == []
    with pytest.raises(ServiceError, match="TERCET_BRAVE_KEY"):
        await brave.search("soup")


async def test_pages_that_are_read_together_share_the_room(site):
    site.pages["/long"] = "word\n\f\n" * 50_000
    tool = web_tools(WebSearch(searxng_url=site.url))["read_page"](None)
    links = "http://site.test/long http://inside.test/ http://site.test/"
    long, refused, short = pages_in(await tool.run(tool.arguments(url=links)))
    assert refused == "http://inside.test/ was not read: it leads to a private address."
    assert short == Page("site.test", "http://site.test/", "public")
    assert len(long.text.removesuffix(f"\n{CUT}")) == MAX_TEXT_CHARS - len("public")


def test_the_web_is_off_until_the_operator_turns_it_on():
    assert web_tools(WebSearch()) == {}
    assert web_tools(WebSearch(brave_key=BRAVE_KEY)).keys() == {"web_search", "read_page"}
