"""Reads a web page, a PDF or a plain file as text."""

import asyncio
import codecs
import json
import re
import sys
from contextlib import suppress
from typing import NamedTuple

from yarl import URL

from tercet_tools.errors import InputError
from tercet_tools.units import MIB
from tercet_tools.uploads.pdfs import is_pdf, read_pdf
from tercet_tools.uploads.text import BOM, decode, with_lf
from tercet_tools.uploads.upload import Unreadable
from tercet_tools.web.fetching import Fetched, NotFetched, fetch

MAX_PAGE_BYTES = 5 * MIB
MAX_TITLE_CHARS = 100
PAGE_TIMEOUT_S = 15.0
EXTRACT_TIMEOUT_S = 30.0

_READ_AS = {"iso8859-1": "cp1252", "punycode": "utf-8"}  # Punycode is for names, and takes quadratic time.
_DECLARED = re.compile(rb"<meta[^>]{0,200}charset=[\"']?([\w-]+)", re.IGNORECASE)


class Page(NamedTuple):
    title: str
    url: str
    text: str


async def read_page(link: str, extractors: asyncio.Semaphore) -> Page:
    """Raises NotFetched, with the reason."""
    fetched = await fetch(link, max_bytes=MAX_PAGE_BYTES, timeout_s=PAGE_TIMEOUT_S)
    title, text = "", await asyncio.to_thread(_text_of, fetched)
    if "html" in fetched.content_type and not is_pdf(fetched.content):
        async with extractors:
            title, text = await _extracted(text)
    if not text.strip():
        raise NotFetched("it has no text, or needs JavaScript to show it")
    url = URL(fetched.url)
    title = " ".join((title.strip() or url.name.strip() or url.host or "").split())[:MAX_TITLE_CHARS]
    return Page(title, fetched.url, text.strip())


async def _extracted(html: str) -> tuple[str, str]:
    """A large page takes seconds. In a thread that would hold up the bot, and no time limit could end it."""
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", f"{__package__}.extracting"),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,
    )
    try:
        output, _ = await asyncio.wait_for(process.communicate(html.encode()), EXTRACT_TIMEOUT_S)
    except TimeoutError:
        raise NotFetched(f"taking out its text took over {EXTRACT_TIMEOUT_S:g} s") from None
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()
    if process.returncode:
        raise NotFetched("its text could not be taken out")
    title, text = json.loads(output)
    return title, text


def _text_of(fetched: Fetched) -> str:
    try:
        if is_pdf(fetched.content):
            pdf = read_pdf("the PDF", fetched.content)
            return "\n".join([*pdf.files.values(), *(f"[{sentence}]" for sentence in pdf.omitted)])
        if not fetched.content_type.startswith("text/") and not fetched.content_type.endswith(("json", "xml")):
            raise NotFetched("it is not a page, a PDF or text")
        return with_lf(_decoded(fetched).removeprefix(BOM)).replace("\0", "")
    except InputError as error:
        raise NotFetched(error.reason if isinstance(error, Unreadable) else "its encoding is unknown") from error


def _decoded(fetched: Fetched) -> str:
    """As in a browser, Latin-1 stands for Windows-1252, and a stray byte spoils only itself."""
    declared = _DECLARED.search(fetched.content[:4096])
    charset = fetched.charset or (declared[1].decode() if declared else "")
    with suppress(LookupError, ValueError):
        codec = codecs.lookup(charset).name
        text = fetched.content.decode(_READ_AS.get(codec, codec), "replace")
        return text.encode(errors="replace").decode()
    return decode(fetched.content)
