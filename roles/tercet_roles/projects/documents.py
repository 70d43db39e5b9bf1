"""Reads a role's reply into a hand-off, and writes a hand-off as a document that reads back the same."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import PurePosixPath

from tercet_roles.drafts.blocks import split_blocks
from tercet_roles.drafts.fences import render_files
from tercet_roles.drafts.naming import EXTENSIONS, given_name, safe_path
from tercet_roles.files import is_test_file
from tercet_roles.handoffs.project import Criterion, Design, Part, Requirements
from tercet_roles.wording import one_line, shortened

MAX_CRITERIA = 40  # With all follow-ups.
MAX_FILES = 40
MAX_NAME_CHARS = 40
MAX_LINE_CHARS = 400
MAX_PASSAGE_CHARS = 4000

_LEAD = r"[\s#*_>+•-]*+(?:\d++[.)][\s*_]*+)?+"
_LABELLED = re.compile(rf"{_LEAD}([a-z ]{{3,14}}?)[*_]*:[*_]*\s*(.*)", re.I)
_CRITERION = re.compile(rf"{_LEAD}(?:AC|criterion)[ -]?(\d{{1,3}})\b(?: ?\(\w+\))?[*_:.)–—-]*+(.*)", re.I)
_SEPARATORS = re.compile(r"\A\s*+(?:[*_:.)–—-]++(?:\s++|\Z))*+")  # Not the start of `--help`, `-1` or `.env`.
_ITEM = re.compile(r"\s*(?:[-*•]|\d+[.)])\s+(.+)")
_WITHDRAWN = re.compile(r"\W*(?:removed?|withdrawn|deleted?)\W*(?:\(.*)?", re.I)
_AS_IT_WAS = re.compile(r"\W*(?:unchanged|same|no change)\W*|<.*>|\W*", re.I)
_PATH = r"[\w./-]+\.[a-z]{1,5}\b"
_FILE = re.compile(rf"{_LEAD}(?P<label>file(?: ?\d+)?[*_]*:[\s*]*)?`?(?P<name>{_PATH})[`*_:\s–—-]*(?P<rest>.*)", re.I)
_ENTRY_NAMES = ("__main__", "main", "cli", "app", "index")


def read_requirements(reply: str, before: Requirements | None = None, most: int = MAX_CRITERIA) -> Requirements | None:
    """`before`, with at most `most` criteria added, changed or removed. A plain list will do for criteria."""
    lines = [line[: 4 * MAX_LINE_CHARS] for line in reply.splitlines()]
    known, labels = before.criteria if before else {}, _labels(lines)
    numbered = [(int(found[1]), found[2]) for line in lines if (found := _CRITERION.fullmatch(line))]
    heading = max((index for index, line in enumerate(lines) if re.search(r"(?i)criteria\W*$", line)), default=0)
    listed = [(0, found[1]) for line in lines[heading:] if (found := _ITEM.fullmatch(line))]
    criteria, taken = dict(known), set[int]()
    for number, written in numbered or listed:
        text = one_line(_SEPARATORS.sub("", written.replace("**", "")), MAX_LINE_CHARS)
        if len(taken) >= most or _AS_IT_WAS.fullmatch(text) or text.lower() in map(str.lower, criteria.values()):
            continue
        number = number if number and number not in taken else max([0, *known, *criteria]) + 1
        taken.add(number)
        if _WITHDRAWN.fullmatch(text):
            criteria.pop(number, None)
        elif number in criteria or len(criteria) < MAX_CRITERIA:
            criteria[number] = text
    if not criteria or not (numbered or listed):
        return None
    name = "-".join(re.findall("[a-z0-9]+", labels.get("name", "").lower()))[:MAX_NAME_CHARS] or "project"
    summary = one_line(labels.get("summary", ""), MAX_LINE_CHARS) or (before.summary if before else "")
    return Requirements(name=before.name if before else name, summary=summary, criteria=dict(sorted(criteria.items())))


def requirements_document(requirements: Requirements) -> str:
    head = [f"Name: {requirements.name}", requirements.summary and f"Summary: {requirements.summary}"]
    return _document("# Requirements", *head, "## Acceptance criteria", listed(requirements.criteria))


def listed(criteria: Mapping[int, str]) -> str:
    return "\n".join(f"- AC{number}: {text}" for number, text in criteria.items())


def read_design(reply: str, before: Design | None = None, most: int = MAX_FILES) -> Design | None:
    """`before`, with the files that the reply names as its tasks. What the reply leaves unsaid stays as it was."""
    old = before or Design()
    said, interfaces = _by_file(reply, old.parts)
    entry = next((value for lines in said.values() for key, value in _labels(lines).items() if "entry" in key), None)
    tasks = tuple(name for name in said if name and _is_for_an_engineer(name))[:most]
    names = list(dict.fromkeys([*old.parts, *tasks]))[:MAX_FILES]
    if not (tasks := tuple(name for name in tasks if name in names)):
        return None
    entry = _entry(entry, names, before)
    parts = dict(old.parts)
    for name in tasks:
        was, labels, interface = parts.get(name, Part()), _labels(said[name]), interfaces.get(name, "")
        used = labels.get("uses", labels.get("depends on"))
        imports = " ".join([used or "", *re.findall(r"(?m)^(?:from|import) .*", interface)])
        others = [other for other in names if other != name]
        uses = [other for other in others if re.search(rf"\b{re.escape(PurePosixPath(other).stem)}\b", imports)]
        unstated = was.uses or (others if name == entry and name not in old.parts else ())
        parts[name] = Part(
            purpose=_prose(said[name]) or was.purpose,
            interface=interface[:MAX_PASSAGE_CHARS].strip("\n") or was.interface,
            uses=tuple(uses if used is not None else dict.fromkeys([*unstated, *uses])),
            change=one_line(labels.get("change", ""), MAX_LINE_CHARS),
        )
    notes = old.notes if before and "notes" not in _labels(said[""]) else _prose(said[""])
    return Design(notes=notes, entry=entry, parts=parts, tasks=tasks)


def design_document(design: Design) -> str:
    passages = ["# Design", f"Entry point: {f'`{design.entry}`' if design.entry else 'none'}", design.notes]
    for name, part in design.parts.items():
        uses = f"Uses: {', '.join(f'`{used}`' for used in part.uses) or 'nothing'}"
        interface = part.interface and render_files({name: part.interface}).partition("\n")[2]
        passages += [f"## `{name}`", part.purpose, uses, interface]
    return _document(*passages)


def tasks_document(design: Design, before: str = "") -> str:
    """A follow-up's tasks go under the earlier ones."""
    steps = [
        f"| {number} | `{name}` | {_cell(about(design.parts[name]))} |"
        for number, wave in enumerate(design.waves(design.tasks), 1)
        for name in wave
    ]
    table = "\n".join(["| Step | File | Task |", "|---|---|---|", *steps])
    if before:
        return _document(before, f"## Change {before.count('## Change ') + 1}", table) if steps else before
    return _document("# Tasks", "In dependency order. The files of one step are independent.", table)


def about(part: Part) -> str:
    return one_line(part.change or part.purpose.partition("\n")[0], MAX_LINE_CHARS)


def criteria_document(criteria: Sequence[Criterion], verdict: Sequence[str]) -> str:
    rows = [
        f"| AC{row.number} | {_cell(row.text)} | {_cell(', '.join(f'`{name}`' for name in row.checks)) or 'none'} "
        f"| {_cell(': '.join(filter(None, (row.state, row.detail))))} |"
        for row in criteria
    ]
    table = "\n".join(["| | Criterion | Check | Result |", "|---|---|---|---|", *rows])
    return _document("# Criteria and their checks", "From the sandbox's record of these files.", table, *verdict)


def _by_file(reply: str, existing: Collection[str]) -> tuple[dict[str, list[str]], dict[str, str]]:
    """The prose and the interface under each file's name. What comes before the first is under no name."""
    blocks, after = split_blocks(reply.replace("\r\n", "\n"), cut_off=False)
    passages = [*((block.lead, block) for block in blocks), (after, None)]
    lines = [line[:MAX_PASSAGE_CHARS] for lead, _ in passages for line in lead.splitlines()]
    # Where files have headings, a name in a list is only a mention.
    headings = {line for line in lines if _is_heading(line)}
    said: dict[str, list[str]] = {"": []}
    interfaces: dict[str, str] = {}
    name = ""
    for lead, block in passages:
        for line in lead.splitlines():
            found = _FILE.fullmatch(line[:MAX_PASSAGE_CHARS]) if line in headings or not headings else None
            if found and (path := safe_path(found["name"])) and (line in headings or _is_source(path)):
                name, line = path, found["rest"]
            said.setdefault(name, []).append(line[:MAX_PASSAGE_CHARS])
        if block and not headings:
            name = given_name(block._replace(lead=""), existing) or name
            said.setdefault(name, [])
        if block and name:
            interfaces.setdefault(name, block.text)
        elif block:
            said[""] += [f"    {line}" for line in block.text.splitlines()]
    return said, interfaces


def _labels(lines: Sequence[str]) -> dict[str, str]:
    found = (_LABELLED.fullmatch(line) for line in reversed(lines))
    return {each[1].strip().lower(): each[2].strip() for each in found if each}


def _prose(lines: Sequence[str]) -> str:
    """Without the labelled lines that code has read, and without the document's own heading."""
    kept = []
    for line in lines:
        key, value = next(iter(_labels([line]).items()), ("", ""))
        if key not in ("uses", "depends on", "change", "entry", "entry point") and line.strip() != "# Design":
            kept.append(value if key in ("purpose", "notes", "interface") else line)
    prose = shortened(re.sub(r"\n{3,}", "\n\n", "\n".join(kept)).strip(), MAX_PASSAGE_CHARS)
    # In the document, neither may start a file or a block of its own.
    escaped = "\n".join("\\" * _is_heading(line) + line for line in prose.split("\n"))
    return re.sub(r"`{3,}|~{3,}", lambda fence: fence[0][0], escaped)


def _is_heading(line: str) -> bool:
    return bool((found := _FILE.fullmatch(line)) and (found["label"] or line[:1] == "#"))


def _entry(stated: str | None, names: Sequence[str], before: Design | None) -> str:
    if stated is not None and re.match(r"(?i)\W*(none|n/a)\b", stated):
        return ""
    if named := [name for name in names if name in re.findall(_PATH, stated or "")]:
        return named[0]
    if before:
        return before.entry
    likely = (name for stem in _ENTRY_NAMES for name in names if PurePosixPath(name).stem == stem)
    return next(likely, names[0] if len(names) == 1 else "")


def _is_source(name: str) -> bool:
    return PurePosixPath(name).suffix in EXTENSIONS.values()


def _is_for_an_engineer(name: str) -> bool:
    path = PurePosixPath(name)
    return not (is_test_file(name) or path.suffix == ".md" or path.parts[0] in ("docs", "tests"))


def _cell(text: str) -> str:
    return " ".join(text.replace("|", "\\|").split())


def _document(*passages: str) -> str:
    return "\n\n".join(passage.strip("\n") for passage in passages if passage.strip()) + "\n"
