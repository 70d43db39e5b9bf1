"""Lists what a zip or a tar holds. No size that either declares is trusted."""

import bz2
import gzip
import io
import lzma
import re
import stat
import tarfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from zipfile import ZipFile, ZipInfo

from tercet_tools.units import MIB
from tercet_tools.uploads.trees import FIX, MAX_TREE_FILES, MAX_UNPACKED_BYTES, Member, cut, read_tree
from tercet_tools.uploads.upload import Unreadable, Upload
from tercet_tools.zips import BOUNDED_METHODS, member_bytes

# A tar has no index, so all of it is unpacked, with the .git and node_modules that are then left out.
MAX_TAR_BYTES = 2 * MAX_UNPACKED_BYTES
MAX_TAR_ENTRIES = 5 * MAX_TREE_FILES
MAX_TAR_HEADER_BYTES = 64 * 1024
MAX_SHARED_FIELDS = 20  # tarfile copies the global header's into every entry.

_OFFICE_MARKS = frozenset({"[Content_Types].xml", "META-INF/manifest.xml"})
_COMPRESSIONS: dict[bytes, Callable[[io.BytesIO], io.BufferedIOBase]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\0": lzma.open,
    **{b"BZh%d1AY&SY" % level: bz2.open for level in range(1, 10)},
}
_LONG_NUMBER = re.compile(rb"(?<!\d)\d{128}")  # Before Python 3.11.10, tarfile takes quadratic time on one.


class _Headers(io.BytesIO):
    """Checks what tarfile reads, which is only the headers."""

    def read(self, size: int | None = -1) -> bytes:
        if not 0 <= (size or 0) <= MAX_TAR_HEADER_BYTES or _LONG_NUMBER.search(header := super().read(size)):
            raise ValueError("a header is past a limit")
        return header


def is_zip(content: bytes) -> bool:
    return content.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def is_tar(content: bytes) -> bool:
    return content[257:263] in (b"ustar\0", b"ustar ") or content.startswith(tuple(_COMPRESSIONS))


def read_zip(name: str, content: bytes) -> Upload:
    try:
        archive = ZipFile(io.BytesIO(content))
    except Exception as error:  # zipfile raises many kinds on a damaged file.
        raise Unreadable(name, "the zip is damaged", FIX) from error
    with archive:
        if _OFFICE_MARKS.intersection(archive.namelist()):
            raise Unreadable(name, "it is an office document", "Export it as CSV, PDF or plain text")
        return read_tree(name, (_zipped(archive, each) for each in archive.infolist()))


def read_tar(name: str, content: bytes) -> Upload:
    try:
        content = _decompressed(content)
        if len(content) > MAX_TAR_BYTES:
            raise Unreadable(name, f"it unpacks to over {MAX_TAR_BYTES // MIB} MiB", "Pack only the source files")
        entries = list(islice(_entries(content), MAX_TAR_ENTRIES + 1))
    except Unreadable:
        raise
    except Exception as error:  # As above.
        raise Unreadable(name, "it is damaged, or is compressed but no tar", "Send it unpacked, or as a zip") from error
    if len(entries) > MAX_TAR_ENTRIES:
        raise Unreadable(name, f"it has over {MAX_TAR_ENTRIES:,} entries", "Pack only the source files")
    return read_tree(name, (_tarred(content, each) for each in entries if not each.isdir()))


def _entries(content: bytes) -> Iterator[tarfile.TarInfo]:
    with tarfile.open(fileobj=_Headers(content), mode="r:", errors="replace") as archive:
        for entry in archive:
            if len(archive.pax_headers) > MAX_SHARED_FIELDS:
                raise ValueError("the global header is past a limit")
            yield entry


def _zipped(archive: ZipFile, member: ZipInfo) -> Member:
    refusals = {
        "it is a link": stat.S_ISLNK(member.external_attr >> 16),
        "it is encrypted": member.flag_bits & 1,
        "it is not packed with Deflate": member.compress_type not in BOUNDED_METHODS,
    }
    read = partial(member_bytes, archive, member)
    return Member(member.filename, member.file_size, read, next(filter(refusals.get, refusals), ""))


def _tarred(content: bytes, member: tarfile.TarInfo) -> Member:
    refusals = {
        "it is a link": member.issym() or member.islnk(),
        "it is not an ordinary file": not member.isreg() or member.issparse(),
        "it is damaged": not 0 <= member.size <= len(content) - member.offset_data,
    }
    read = partial(cut, content, member.offset_data, member.size)
    return Member(member.name, member.size, read, next(filter(refusals.get, refusals), ""))


def _decompressed(content: bytes) -> bytes:
    for mark, opened in _COMPRESSIONS.items():
        if content.startswith(mark):
            with opened(io.BytesIO(content)) as stream:
                return stream.read(MAX_TAR_BYTES + 1)
    return content
