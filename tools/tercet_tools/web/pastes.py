"""Reads the pastes that a request links to. Only listed hosts are contacted, on redirects too."""

import asyncio
from collections.abc import Sequence

from yarl import URL

from tercet_tools.excerpts import excerpt
from tercet_tools.units import MIB
from tercet_tools.uploads import Upload, read_upload
from tercet_tools.uploads.upload import Unreadable
from tercet_tools.values import Value
from tercet_tools.web.fetching import NotFetched, fetch, origin
from tercet_tools.web.hosts import PASTE_HOSTS, PasteHost, host_for
from tercet_tools.web.links import find_links

MAX_LINKS = 5
MAX_PASTE_BYTES = 2 * MIB
MAX_SHOWN_LINK_CHARS = 200
LINKS_TIMEOUT_S = 10.0  # For all links together, since they are fetched at once.


class Links(Value):
    uploads: tuple[Upload, ...] = ()
    unread: tuple[str, ...] = ()  # One sentence for each link that was not read.


async def read_links(text: str, hosts: Sequence[PasteHost] = PASTE_HOSTS) -> Links:
    links = await asyncio.to_thread(lambda: {link: host_for(link, hosts) for link in find_links(text)})
    listed = [(link, host) for link, host in links.items() if host]
    outcomes: dict[str, Upload | str] = dict.fromkeys(links, "it is not a paste or a file on a listed host")
    outcomes |= {link: f"there are too many links, and the limit is {MAX_LINKS}" for link, _ in listed}
    if wanted := dict(listed[:MAX_LINKS]):
        read = await asyncio.gather(*(_read(link, host, hosts) for link, host in wanted.items()))
        outcomes |= zip(wanted, read, strict=True)
    return Links(
        uploads=tuple(outcome for outcome in outcomes.values() if isinstance(outcome, Upload)),
        unread=tuple(
            f"{excerpt(link, MAX_SHOWN_LINK_CHARS)} was not read: {outcome}."
            for link, outcome in outcomes.items()
            if isinstance(outcome, str)
        ),
    )


async def _read(link: str, host: PasteHost, hosts: Sequence[PasteHost]) -> Upload | str:
    """The paste, or the reason why not."""
    try:
        paste = await fetch(
            host.raw_url(link) or "",
            max_bytes=MAX_PASTE_BYTES,
            timeout_s=LINKS_TIMEOUT_S,
            only={origin(each.raw) for each in hosts},
            trusted={origin(each.raw) for each in hosts if each not in PASTE_HOSTS},
        )
        if paste.content_type == "text/html":  # A login page or a captcha; raw text is served as plain text.
            return "its host sent a web page in place of the text"
        upload = await asyncio.to_thread(read_upload, _file_name(link), paste.content)
    except Unreadable as error:
        return error.reason
    except NotFetched as error:
        return str(error)
    except ValueError:
        return "it is not a web address"
    return upload.model_copy(update={"omitted": (*upload.omitted, host.caveat)}) if host.caveat else upload


def _file_name(link: str) -> str:
    name = URL(link).path.rstrip("/").rpartition("/")[2]
    return name if "." in name else f"{name or 'paste'}.txt"
