"""Finds the keys that people paste, by their shape, and masks them. Ordinary code and placeholders stay."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from tercet_tools.redaction import Redactor
from tercet_tools.units import MIB
from tercet_tools.zips import unzipped, zipped

MASK = "MASKED_KEY"  # One word, so that a string, a URL or a line of settings that held the key still parses.
MIN_DISTINCT_CHARS = 8  # "ghp_xxxx…" is a placeholder.
MAX_NAMED_FILES = 3
MAX_UNPACKED_BYTES = 100 * MIB  # Of all the zips in one thing that was sent.

_GAP = r"""(?:\\[rn]|[\s"'\\,>#]|\+(?=[\s"']))"""  # Between a key's lines: in a file, in a string, in a quote.
_LINE = r"[A-Za-z0-9+/=]"
_AWS_SECRET = r"(?P<key>[A-Za-z0-9/+]{40})(?![A-Za-z0-9/+=])"

# Each starts with a fixed text where the key has one, which makes the search for it quick.
_SHAPES = [
    (kind, re.compile(shape, re.ASCII))
    for kind, shape in (
        (
            "a private key",
            rf"PRIVATE KEY(?: BLOCK)?-----(?:{_GAP}++[\w-]{{1,20}}: [^\n\\]{{1,200}}+){{0,4}}{_GAP}*+"
            rf"(?P<key>{_LINE}{{32,}}+(?:{_GAP}++{_LINE}{{32,}}+)*+(?:(?:{_GAP}++{_LINE}++){{1,2}}(?={_GAP}*+-----END))?)",
        ),
        ("a Discord token", r"(?P<key>[MNO][DTjz][A-Za-z0-9]{21,26}+\.[\w-]{6,7}+\.[\w-]{27,}+)"),
        ("a Discord webhook", r"/webhooks/\d{17,20}/(?P<key>[\w-]{60,}+)"),
        ("an API key", r"(?P<key>sk-(?<![a-mo-zA-Z0-9]sk-)[\w-]{32,}+)"),
        ("an API key", r"(?P<key>AIza(?<![\w+/-]AIza)[\w-]{35})(?![\w+/-])"),
        ("an API key", r"(?P<key>hf_(?=[a-z]{0,33}[A-Z])[A-Za-z0-9]{34})(?!\w)"),
        ("a Slack token", r"(?P<key>xox[abprs]-\d{8,}+-[\w-]{20,}+)"),
        ("a GitHub token", r"(?P<key>gh[pousr]_[A-Za-z0-9]{36,}+)"),
        ("a GitHub token", r"(?P<key>github_pat_[A-Za-z0-9]{22}_[A-Za-z0-9]{40,}+)"),
        ("an AWS key", r"(?P<key>A[KS]IA(?<![A-Z0-9+/]....)[A-Z0-9]{16})(?![A-Za-z0-9+/])"),
        ("an AWS key", rf"(?:ccess_?[Kk]ey|CCESS_KEY|ecret_?[Kk]ey|ECRET_KEY)\W{{1,8}}?{_AWS_SECRET}"),
        ("an AWS key", rf"A[KS]IA(?<!\w....)[A-Z0-9]{{16}}(?s:.{{0,100}}?)[^A-Za-z0-9/+]{_AWS_SECRET}"),
    )
]
_LOGIN = re.compile(
    r"""://(?P<user>[^\s:/"'`]{0,128}+):(?P<key>[^\s/"'`]{1,256})@(?P<host>[\w.\[{$-][\w.-]{0,255}+)""", re.ASCII
)
_STAND_IN = re.compile(
    r"(?:your|my|the|db|some)?[_-]?(?:p|pw|pwd|pass|passwd|password|secret|token|key)(?:[_-]?here)?"
    rf"|changeme|test|bar|x+|\*+|\.+|\$[a-z_]+|%s|%\(\w+\)s|%\w+%|[$#]?\{{.*\}}|<.*>|\[.*\]|{MASK}"
    r"|\d{2,5}[?,;].*",  # A port, and later an email address.
    re.IGNORECASE,
)
# Words that stand in for a key, a chain of attributes, and a commit's hash, which is as long as an AWS secret.
_NO_KEY = re.compile(r"(?:[A-Za-z0-9]{1,15}+(?:[_-]|\Z))++|[A-Za-z_]++(?:\.[A-Za-z_]++)++|[0-9a-f]++")
_NO_REAL_HOST = re.compile(r"(?:.*\.)?(?:example(?:\.com|\.org|\.net)?|test|invalid)|host(?:name)?", re.IGNORECASE)
_UTF_16 = {b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}


def find_keys(text: str, *, logins: bool = True) -> Iterator[tuple[str, int, int]]:
    """The kind, start and end of each. They may overlap."""
    for kind, shape in _SHAPES:
        for match in shape.finditer(text):
            if _looks_random(match["key"]):
                yield kind, *match.span("key")
    for match in _LOGIN.finditer(text) if logins else ():
        user, key, host = match.groups()
        if not (key == user or _STAND_IN.fullmatch(key) or _NO_REAL_HOST.fullmatch(host)):
            yield "a password in a URL", *match.span("key")


@dataclass(frozen=True)
class Masker:
    """Masks the parts of one thing that a person sent, and remembers what it found."""

    redact: Redactor = field(default_factory=Redactor)
    file: str = ""
    logins: bool = True
    found: list[tuple[str, str]] = field(default_factory=list)  # The kind, and the file if there is one.
    unpacked_bytes: list[int] = field(default_factory=list)  # Of each zip so far.

    @property
    def warnings(self) -> tuple[str, ...]:
        """What to tell the person, if anything."""
        kinds = " and ".join(dict.fromkeys(kind for kind, _ in self.found))
        files = list(dict.fromkeys(file for _, file in self.found if file))
        named = ", ".join(files[:MAX_NAMED_FILES]) + (" and more" if len(files) > MAX_NAMED_FILES else "")
        told = f"I masked {kinds} as {MASK} before it was stored or shown to a model. Revoke and replace it."
        return (f"{told} See {named}." if files else told,) if kinds else ()

    def within(self, file: str, *, logins: bool) -> "Masker":
        """For one of the files. What it finds is added here."""
        return replace(self, file=file, logins=logins)

    def text(self, text: str, mask: Callable[[int], str] = lambda _: MASK) -> str:
        parts, done = [], 0
        for kind, start, end in sorted(find_keys(text, logins=self.logins), key=lambda found: (found[1], -found[2])):
            if start >= done:
                self.found.append((kind, self.file))
                parts += [text[done:start], mask(end - start)]
            done = max(done, end)
        return self.redact("".join(parts) + text[done:])

    def content(self, content: bytes) -> bytes:
        """A file keeps its encoding and line ends. A workbook is a zip, whose parts are searched one by one."""
        if content.startswith(b"PK\x03\x04"):
            with suppress(ValueError):
                return self._zipped(content)
        return self._flat(content)

    def _flat(self, content: bytes) -> bytes:
        encoding = _UTF_16.get(content[:2], "latin-1") if len(content) % 2 == 0 else "latin-1"
        text = content.decode(encoding, "surrogatepass")
        # A binary format counts its bytes, so there the mask is as long as the key.
        masked = self.text(text, lambda size: MASK.ljust(size, "_")[:size]) if "\0" in text else self.text(text)
        return masked.encode(encoding, "surrogatepass")

    def _zipped(self, content: bytes) -> bytes:
        parts = unzipped(content, MAX_UNPACKED_BYTES - sum(self.unpacked_bytes))
        self.unpacked_bytes.append(sum(map(len, parts.values())))
        changed = {entry: self._flat(part) for entry, part in parts.items()}
        return content if changed == parts else zipped(changed)


def masked(text: str) -> str:
    return Masker().text(text)


def _looks_random(key: str) -> bool:
    return len(set(key)) >= MIN_DISTINCT_CHARS and "EXAMPLE" not in key and not _NO_KEY.fullmatch(key)
