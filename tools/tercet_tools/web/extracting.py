"""Takes the title and the main text out of HTML. It runs as a process of its own: see `pages`."""

import json
import sys


def extract(html: str) -> tuple[str, str]:
    import trafilatura

    if (tree := trafilatura.load_html(html)) is None:
        return "", ""
    return tree.findtext(".//title") or "", trafilatura.extract(tree, fast=True, include_comments=False) or ""


if __name__ == "__main__":
    json.dump(extract(sys.stdin.buffer.read().decode()), sys.stdout)
