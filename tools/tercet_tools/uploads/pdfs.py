"""Takes the text out of a PDF."""

import io
import time
from typing import TYPE_CHECKING

from tercet_tools.units import MIB
from tercet_tools.uploads.text import with_lf
from tercet_tools.uploads.upload import Unreadable, Upload

if TYPE_CHECKING:
    from pypdf import PageObject, PdfReader

MAX_PDF_PAGES = 100
MAX_PAGE_BYTES = 2 * MIB  # A page's unpacked drawing commands, which take seconds to parse at this size.
PDF_TIMEOUT_S = 20.0


def is_pdf(content: bytes) -> bool:
    return content.startswith(b"%PDF-")


def read_pdf(path: str, content: bytes) -> Upload:
    from pypdf import PdfReader
    from pypdf.errors import DependencyError

    try:
        reader = PdfReader(io.BytesIO(content))
        if not reader.is_encrypted:
            return _read_pages(path, reader)
    except DependencyError:  # Only decryption needs another package.
        pass
    except Unreadable:
        raise
    except Exception as error:  # pypdf raises many kinds on a damaged file.
        raise Unreadable(path, "the PDF is damaged", "Export it again, or paste its text") from error
    raise Unreadable(path, "the PDF is encrypted", "Send a copy without a password, or paste its text")


def _read_pages(path: str, reader: "PdfReader") -> Upload:
    deadline = time.monotonic() + PDF_TIMEOUT_S
    pages = []
    for page in reader.pages[:MAX_PDF_PAGES]:
        pages.append(_page_text(page))
        if time.monotonic() >= deadline:
            break
    if not any(pages):
        raise Unreadable(path, "the PDF holds no text, so it may be a scan", "Paste its text, or send it as pictures")
    omitted = []
    if blank := [str(number) for number, text in enumerate(pages, 1) if not text]:
        omitted.append(f"No text could be read on these pages of {path}: {', '.join(blank)}.")
    if len(pages) < len(reader.pages):
        omitted.append(f"Only the first {len(pages)} of the {len(reader.pages)} pages of {path} were read.")
    return Upload(files={f"{path}.txt": "\n\n".join(filter(None, pages)) + "\n"}, omitted=tuple(omitted))


def _page_text(page: "PageObject") -> str:
    commands = page.get_contents()
    if commands is None or len(commands.get_data()) > MAX_PAGE_BYTES:
        return ""
    # A broken font map yields lone surrogates, which could not be stored.
    text = page.extract_text().encode(errors="replace").decode()
    return with_lf(text).replace("\0", "").strip()
