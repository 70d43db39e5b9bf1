"""Takes the title and the main text out of HTML. It runs as a process of its own: see `pages`."""

import json
import re
import sys
from contextlib import suppress

_DECLARED = re.compile(rb"<meta[^>]{0,200}charset=[\"']?([\w-]+)", re.IGNORECASE)


def extract(content: bytes, charset: str) -> tuple[str, str]:
    import trafilatura

    html: bytes | str = content  # Of bytes, trafilatura guesses the encoding.
    declared = _DECLARED.search(content[:4096])
    with suppress(LookupError, UnicodeError):
        html = content.decode(charset or (declared[1].decode() if declared else "utf-8"))
    if (tree := trafilatura.load_html(html)) is None:
        return "", ""
    return tree.findtext(".//title") or "", trafilatura.extract(tree, fast=True, include_comments=False) or ""


if __name__ == "__main__":
    json.dump(extract(sys.stdin.buffer.read(), sys.argv[1]), sys.stdout)
