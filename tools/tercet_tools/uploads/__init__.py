"""Reads files as people save them, into text and pictures that a team can use."""

from tercet_tools.errors import InputError
from tercet_tools.units import MIB
from tercet_tools.uploads.archives import is_tar, is_zip, read_tar, read_zip
from tercet_tools.uploads.kinds import read_file
from tercet_tools.uploads.names import safe_name
from tercet_tools.uploads.tables import is_workbook
from tercet_tools.uploads.text import decode
from tercet_tools.uploads.upload import Unreadable, Upload

__all__ = ["MAX_UPLOAD_BYTES", "Upload", "decode", "read_upload", "too_large"]

MAX_UPLOAD_BYTES = 10 * MIB


def read_upload(name: str, content: bytes) -> Upload:
    """Read one file, or raise an InputError that names it, the reason and the fix. Blocks: call it in a thread."""
    name = safe_name(name)
    if len(content) > MAX_UPLOAD_BYTES:
        raise too_large(name, len(content))
    is_archive = is_zip(content) and not is_workbook(content)
    upload = (read_zip if is_archive else read_tar if is_tar(content) else read_file)(name, content)
    if not upload.pictures and not any(text.strip() for text in upload.files.values()):
        raise Unreadable(name, "it is empty", "Check that it was saved, and send it again")
    return upload


def too_large(name: str, size: int) -> InputError:
    reason = f"it has {size:,} bytes, and the limit is {MAX_UPLOAD_BYTES // MIB} MiB"
    return Unreadable(safe_name(name), reason, "Send only the part that matters")
