"""The one fetch for pastes, pages and searches. It connects to public addresses only, and caps size and time."""

import asyncio
import ipaddress
import socket
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from http import HTTPStatus

import aiohttp
from yarl import URL

from tercet_tools.errors import ServiceError
from tercet_tools.units import MIB

MAX_REDIRECTS = 5
MAX_URL_CHARS = 2000
PUBLIC_PORTS = (80, 443)  # This machine's own public address may have a database on another.

_UNICAST = ipaddress.ip_network("2000::/3")
_NAT64 = ipaddress.ip_network("64:ff9b::/96")
# `is_global` lets these through, in some or all versions of Python. The last is a service inside Azure's machines.
_NOT_PUBLIC = tuple(map(ipaddress.ip_network, ("192.0.0.0/24", "224.0.0.0/4", "2002::/16", "168.63.129.16/32")))


class NotFetched(ServiceError):
    """Its message is a clause that gives the reason: "… was not read: it is too large"."""

    def __init__(self, reason: str, status: int = 0) -> None:
        super().__init__(reason)
        self.status = status


class _Refused(OSError):
    """An OSError makes aiohttp go on to the name's next address."""


@dataclass(frozen=True)
class Fetched:
    url: str  # After redirects.
    content_type: str
    charset: str | None
    content: bytes


async def fetch(
    link: str,
    *,
    max_bytes: int,
    timeout_s: float,
    headers: Mapping[str, str] | None = None,
    only: Collection[str] | None = None,
    trusted: Collection[str] = (),
) -> Fetched:
    """GETs a link, or raises NotFetched. The limits cover all redirects, and the content once it is decompressed.

    `only` holds the origins that may be contacted. `trusted` holds those that the operator named, which may be private.
    """
    try:
        async with asyncio.timeout(timeout_s):
            url = URL(link)
            for _ in range(MAX_REDIRECTS + 1):
                if url.scheme not in ("http", "https") or not url.host or len(str(url)) > MAX_URL_CHARS:
                    raise NotFetched("it does not lead to a web address")
                if only is not None and origin(url) not in only:
                    raise NotFetched("it redirects to a host that is not listed")
                connector = aiohttp.TCPConnector(socket_factory=None if origin(url) in trusted else _public_socket)
                async with (
                    aiohttp.ClientSession(connector=connector, headers={"User-Agent": "Tercet"}) as session,
                    session.get(url, headers=headers, allow_redirects=False) as response,
                ):
                    if response.status // 100 != 3 or "Location" not in response.headers:
                        content = await _content(response, max_bytes)
                        return Fetched(str(url.with_user(None)), response.content_type, response.charset, content)
                    url = url.join(URL(response.headers["Location"]))
    except TimeoutError:
        raise NotFetched(f"it was too slow, and the limit is {timeout_s:g} s") from None
    except (aiohttp.ClientError, ValueError) as error:  # ValueError is a malformed URL.
        cause = error.__cause__
        raise NotFetched(str(cause) if isinstance(cause, _Refused) else "its host could not be reached") from error
    raise NotFetched("it redirects too many times")


def origin(url: URL | str) -> str:
    url = URL(url)
    return f"{url.scheme}://{url.raw_host}:{url.port}"


def is_public(host: str) -> bool:
    address = ipaddress.ip_address(host)
    if address in _NAT64:
        return is_public(str(ipaddress.IPv4Address(address.packed[-4:])))
    is_plain = address.version == 4 or address in _UNICAST
    return is_plain and address.is_global and not any(address in network for network in _NOT_PUBLIC)


def _public_socket(info: aiohttp.AddrInfoType) -> socket.socket:
    """This is given the very address that the socket will connect to, so no second look-up can change it."""
    family, kind, protocol, _, (host, port, *_) = info
    if not is_public(host):
        raise _Refused("it leads to a private address")
    if port not in PUBLIC_PORTS:
        raise _Refused("it leads to a port other than 80 or 443")
    return socket.socket(family, kind, protocol)


async def _content(response: aiohttp.ClientResponse, max_bytes: int) -> bytes:
    if response.status in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE):
        raise NotFetched("it was not found, so it may be private or have expired", response.status)
    if response.status != HTTPStatus.OK:
        raise NotFetched(f"its host answered with HTTP {response.status}", response.status)
    content = bytearray()
    async for chunk in response.content.iter_any():  # aiohttp decompresses a bounded piece at a time.
        content += chunk
        if len(content) > max_bytes:
            raise NotFetched(f"it is too large, and the limit is {max_bytes / MIB:g} MiB")
    return bytes(content)
