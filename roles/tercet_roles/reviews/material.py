"""What is under review: files, pasted code or a diff, as numbered lines."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from tercet_roles.brief import Brief
from tercet_roles.drafts.fences import read_files
from tercet_roles.drafts.naming import EXTENSIONS, safe_path
from tercet_roles.files import LONG_PASTE, PASTED
from tercet_tools.models.tokens import estimate_tokens

CONTEXT_LINES = 25  # Around a change, where the whole file is there.
MAX_LINE_CHARS = 400
MAX_HUNKS = 5000
MAX_HUNK_LINES = 100_000

_HUNK = re.compile(r"@@(?: -(\d{1,9})(?:,\d+)? \+(\d{1,9})(?:,(\d{1,9}))?)? ?@@")
_HEADER = re.compile(r'^(?:--- .*\n)\+\+\+ "?(?P<name>[^\t\n"]++).*+\n(?=@@)', re.MULTILINE)
_NOT_CODE = (".md", ".csv", ".svg", ".json", ".xml")


@dataclass
class Source:
    """One file. Its lines are numbered as they are after the change."""

    lines: dict[int, str] = field(default_factory=dict)  # Those that a finding may name.
    text: str | None = None  # All of it, where that is known. Only then can it be linted or run.
    added: set[int] | None = None  # None: no change is under review, but the file.
    removed: dict[int, list[str]] = field(default_factory=dict)  # By the line that now follows them.


@dataclass
class _Hunk:
    start: int
    size: int  # How many more lines of the new file its header promises.
    lines: list[str]

    def side(self, left_out: str) -> list[str]:
        return [line[1:] for line in self.lines if line[0] != left_out]


def material_of(brief: Brief, *, new_only: bool = False) -> dict[str, Source]:
    """What came with this request, or else with an earlier one. Beside a diff, files are only what it changes."""
    kept = brief.request.earlier.kept if brief.request.earlier else ()
    sent = {name: text for name, text in brief.files.items() if name not in kept}
    found = _material(f"{brief.request.quoted}\n\n{brief.text}", sent, brief.files)
    if found or new_only:
        return found
    if brief.delivered:
        return _material("", brief.delivered, brief.files)
    earlier = (_material(said, brief.files, brief.files) for said in reversed(brief.asked_earlier or ("",)))
    return next(filter(None, earlier), {})


def texts_of(material: Mapping[str, Source]) -> dict[str, str]:
    return {name: source.text for name, source in material.items() if source.text is not None}


def parts_of(material: Mapping[str, Source], max_tokens: int) -> list[dict[str, list[int]]]:
    """The lines of each file, in parts that fit a prompt. A file that fits one part is not split."""
    parts: list[dict[str, list[int]]] = [{}]
    room = max_tokens
    for name, source in material.items():
        sizes = {number: estimate_tokens(listing(source, [number])) + 1 for number in source.lines}
        room = 0 if room < sum(sizes.values()) <= max_tokens else room
        for number, size in sizes.items():
            if size > room and parts[-1]:
                parts.append({})
                room = max_tokens
            parts[-1].setdefault(name, []).append(number)
            room -= size
    return parts


def listing(source: Source, numbers: list[int]) -> str:
    rows = []
    for previous, number in zip([numbers[0] - 1, *numbers], numbers, strict=False):
        rows += ["…"] if number > previous + 1 else []
        rows += [f"{'':>4} - {line[:MAX_LINE_CHARS]}" for line in source.removed.get(number, ())]
        mark = "|" if source.added is None else "+" if number in source.added else " "
        rows.append(f"{number:>4} {mark} {source.lines[number][:MAX_LINE_CHARS]}".rstrip())
    return "\n".join(rows)


def _material(said: str, sent: Mapping[str, str], files: Mapping[str, str]) -> dict[str, Source]:
    said = f"{said}\n\n{sent.get(LONG_PASTE, '')}".replace("\r\n", "\n")
    diffs = [text for name, text in sent.items() if name.endswith((".diff", ".patch")) or text.startswith("diff --git")]
    changed = {name: hunks for text in (*diffs, said) for name, hunks in _hunks(text)}
    if changed or diffs:
        return dict(_changed(name, hunks, files) for name, hunks in changed.items())
    texts = {name: text for name, text in sent.items() if name != LONG_PASTE and text.strip()}
    code = {name: text for name, text in texts.items() if _is_code(name)}
    texts = code or read_files(said, default_name=PASTED).files or texts or dict(sent)
    # What the request names comes first, in case not all can be read.
    names = sorted(texts, key=lambda name: (PurePosixPath(name).name not in said, "test" in name.lower()))
    return {name: Source(dict(enumerate(_lines(texts[name]), 1)), texts[name]) for name in names if texts[name].strip()}


def _is_code(name: str) -> bool:
    return PurePosixPath(name).suffix in EXTENSIONS.values() and not name.endswith(_NOT_CODE)


def _hunks(text: str) -> Iterator[tuple[str, list[_Hunk]]]:
    """A pasted diff has often lost its blank lines' spaces or some of its lines, so its counts are not relied on."""
    parts = _HEADER.split(text)
    if len(parts) == 1 and (first := re.search(r"^@@ -\d", text, re.MULTILINE)):
        parts = ["", "pasted", text[first.start() :]]
    for name, body in zip(parts[1::2], parts[2::2], strict=True):
        hunks: list[_Hunk] = []
        ended = False
        for line in body.split("\n"):
            if (head := _HUNK.match(line)) and len(hunks) < MAX_HUNKS:
                start, size = int(head[2] or 1), int(head[3] or 1) if head[2] else MAX_HUNK_LINES
                hunks.append(_Hunk(max(start + (size == 0), 1), size, []))
                ended = False
            elif hunks and not line and hunks[-1].size <= 0:
                ended = True  # The person's words may follow, and start with a dash.
            elif ended:
                continue
            elif hunks and line[:1] in ("", " ", "+", "-") and line != "-- ":  # Or else an e-mail's signature.
                hunks[-1].lines.append(line or " ")
                hunks[-1].size -= line[:1] != "-"
            elif not line.startswith("\\"):
                break
        while hunks and hunks[-1].lines[-1:] == [" "]:
            hunks[-1].lines.pop()
        if name != "/dev/null" and any(hunk.lines for hunk in hunks):
            yield safe_path(re.sub(r"^[bw]/", "", name.strip())) or "pasted", hunks


def _changed(name: str, hunks: list[_Hunk], files: Mapping[str, str]) -> tuple[str, Source]:
    twins = [path for path in files if f"/{name}".endswith(f"/{path}") or path.endswith(f"/{name}")]
    name = twins[0] if name not in files and len(twins) == 1 else name
    source = Source(added=(added := set()))
    for hunk in hunks:
        number = hunk.start
        for line in hunk.lines:
            if line[0] == "-":
                source.removed.setdefault(number, []).append(line[1:])
                continue
            source.lines[number] = line[1:]
            added |= {number} if line[0] == "+" else set()
            number += 1
        if number in source.removed:  # They were the last lines.
            source.lines.setdefault(number, "")
    is_new = len(hunks) == 1 and hunks[0].start == 1 and not hunks[0].side("+")
    whole = _after(_lines(files[name]), hunks) if name in files else hunks[0].side("-") if is_new else None
    if whole is not None:
        source.text = "\n".join([*whole, ""])
        near = {each for at in source.lines for each in range(at - CONTEXT_LINES, at + CONTEXT_LINES + 1)}
        source.lines |= {number: line for number, line in enumerate(whole, 1) if number in near}
    source.lines = dict(sorted(source.lines.items()))
    return name, source


def _after(lines: list[str], hunks: list[_Hunk]) -> list[str] | None:
    """The file after the change, whether it was sent from before or after. None if it is neither."""

    def holds(hunk: _Hunk, wanted: list[str]) -> bool:
        there = lines[hunk.start - 1 : hunk.start - 1 + len(wanted)]
        return [line.rstrip() for line in there] == [line.rstrip() for line in wanted]

    if all(holds(hunk, hunk.side("-")) for hunk in hunks) and not all(
        holds(hunk, hunk.side("+")) and len(hunk.side("+")) > len(hunk.side("-")) for hunk in hunks[:1]
    ):
        return lines
    for hunk in hunks:
        if not holds(hunk, old := hunk.side("+")):
            return None
        lines[hunk.start - 1 : hunk.start - 1 + len(old)] = hunk.side("-")
    return lines


def _lines(text: str) -> list[str]:
    """As editors and ruff count them: a form feed ends no line."""
    return text.removesuffix("\n").split("\n")
