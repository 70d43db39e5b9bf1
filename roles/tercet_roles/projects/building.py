"""The engineers' act: one engineer for each file, or one repair."""

import asyncio
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial

from tercet_roles.acts.race import race
from tercet_roles.acts.running import evidence_of
from tercet_roles.acts.talking import ask_for
from tercet_roles.artifacts import Artifact, Draft
from tercet_roles.drafts.fences import read_files, render_files
from tercet_roles.drafts.mending import mend
from tercet_roles.drafts.pins import with_true_pins
from tercet_roles.files import is_test_file
from tercet_roles.handoffs.project import DOCUMENTS, Design, Requirements
from tercet_roles.projects import suites
from tercet_roles.projects.documents import design_document, requirements_document
from tercet_roles.projects.state import code_of, design_of, requirements_of, standing_files, unburdened
from tercet_roles.projects.structure import outline
from tercet_roles.prompts import Section, task
from tercet_roles.runs.attempts import MAX_REPORTED_FAILURES, Attempt, failed
from tercet_roles.search.making import as_draft
from tercet_roles.search.openings import FENCE_END
from tercet_roles.turn import Turn
from tercet_roles.wording import counted
from tercet_tools.models.gateway import Reply

CONTEXT_SHARE = 4  # One file may take a quarter of the context.
SAMPLING_TEMPERATURE = 0.8
PYTHON_FENCE = "```python\n"

_BARE_START = re.compile(r"^(?:main|menu|run|cli)\(\)(?=\n\Z)", re.MULTILINE)
_GUARDED_START = 'if __name__ == "__main__":\n    \\g<0>'


@dataclass
class _Desk:
    """What the engineers of one wave have written so far."""

    files: dict[str, str]
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def add(self, turn: Turn, name: str, text: str) -> None:
        """As a draft, so that a Stop meanwhile delivers this file and all before it."""
        async with self.lock:
            self.files[name] = text
            await turn.publish(turn.artifact("part", body=await asyncio.to_thread(as_draft, turn.brief, self.files)))


async def build(turn: Turn) -> None:
    """Files that need nothing of each other are written side by side. A later step sees the code that it uses."""
    brief, design = turn.brief, design_of(turn.brief, turn.pool) or Design()
    before = standing_files(brief, turn.pool, (await evidence_of(turn)).deliverable)
    ordered = {name for _, each in turn.pool.split(turn.role.produces)[-1].holding(Design) for name in each.tasks}
    due = tuple(name for name in design.parts if name in ordered or name not in before)
    files = dict(before)
    for number, wave in enumerate(design.waves(due)):
        step, known, desk = turn.at(str(number)), len(turn.pool), _Desk(dict(files))
        await step.announce(f"writing {', '.join(wave)}")
        await race(step, [partial(_write, step.apart(name), design, name, dict(files), desk) for name in wave])
        # From the race's record and not from the desk, since a replay starts no engineer.
        drafts = [each.body for each in list(turn.pool)[known:] if isinstance(each.body, Draft)]
        files |= {name: text for draft in drafts for name, text in draft.files.items() if files.get(name) != text}
        if len(drafts) > 1:
            await turn.publish(step.artifact("part", body=await asyncio.to_thread(as_draft, brief, files)))
    if not files:
        await turn.publish(turn.artifact("part", body=Draft(files={})))
        return
    said = turn.artifact(turn.role.produces, _about(before, files) if brief.text else "")
    await turn.publish(said.model_copy(update={"role": turn.speaker}))


async def repair(turn: Turn) -> None:
    """The tests are the tester's: whatever the reply holds of them is dropped."""
    evidence, roomy = await evidence_of(turn), await turn.roomy()
    if not (best := evidence.best) or not (code := code_of(best.draft.files)):
        return
    await turn.announce()
    name = _blamed(best, [*code, *(design_of(turn.brief, turn.pool) or Design()).parts])
    shown = code if roomy else {**outline(code), name: code.get(name, "")}
    sections = [
        *documents_for(turn, roomy),
        Section("The code", render_files(shown), bulk=roomy),
        *failure_sections(turn, best),
    ]
    tried = sum(each.draft.repairs == best.key for each in evidence.attempts) + turn.job.request.carry_on
    prefill = PYTHON_FENCE if not roomy and name.endswith(".py") else ""
    reply = await unburdened(turn).ask(
        sections,
        task("projects/repair", roomy=roomy, name=name, tested=bool(failed(best.teams)) and not best.flaw),
        max_tokens=2 * (await turn.model()).context_tokens // CONTEXT_SHARE,
        temperature=SAMPLING_TEMPERATURE if tried else 0.0,
        prefill=prefill,
        stop=[FENCE_END] if prefill else [],
    )
    changed, said = await asyncio.to_thread(_read, reply, name, best.draft.files, turn.brief.files)
    draft = await asyncio.to_thread(as_draft, turn.brief, {**best.draft.files, **changed} if changed else {})
    body = draft.model_copy(update={"repairs": best.key})
    said = f"{_what_failed(best)}\n{said}".strip() if changed else said
    await turn.publish(turn.artifact(turn.role.produces, said, body=body, reply=reply))


def documents_for(turn: Turn, roomy: bool = True) -> list[Section]:
    """The hand-offs as they stand, and what else the role reads. A small model is spared the design."""
    design = design_of(turn.brief, turn.pool) or Design()
    changes = [f"- {name}: {change}" for name in design.tasks if (change := design.parts[name].change)]
    return [
        Section("", requirements_document(requirements_of(turn.brief, turn.pool) or Requirements())),
        Section("", design_document(design) if roomy else ""),
        Section("What changes now", "\n".join(changes)),
        *turn.background(),
    ]


def failure_sections(turn: Turn, attempt: Attempt) -> list[Section]:
    files, failures = turn.brief.workspace(attempt.draft.files), failed(attempt.persons) or failed(attempt.teams)
    paths = dict.fromkeys(check.name.partition("::")[0] for check in failures[:MAX_REPORTED_FAILURES])
    names = {suites.name_of(check.name) for check in failures[:MAX_REPORTED_FAILURES]}
    tests = {path: suites.without_tests(files[path], lambda name: name not in names) for path in paths if path in files}
    return [
        Section("The tests that fail", "" if attempt.flaw else render_files(tests)),
        Section("When it was run", attempt.report(traceback=True)),
    ]


async def _write(turn: Turn, design: Design, name: str, files: Mapping[str, str], desk: _Desk) -> list[Artifact]:
    part, roomy, known = design.parts[name], await turn.roomy(), len(turn.pool)
    text: str | None = ""
    if not name.endswith("__init__.py") or name in files or "import " in part.interface or "=" in part.interface:
        used = {other: files[other] for other in part.uses if other in files}
        sections = [
            *documents_for(turn, roomy),
            Section("Already written", render_files(used if roomy else outline(used)), bulk=True),
            Section(f"{name} is for", "" if roomy or name in files else part.purpose),
            Section("To change", render_files({name: files[name]}) if name in files else ""),
        ]

        def read(reply: Reply) -> str | None:
            written, said = _read(reply, name, files, turn.brief.files, alone=True)
            return written.get(name, files.get(name) if re.match(r"\W*UNCHANGED", said) else None)

        values = {"exists": name in files, "change": part.change, "entry": name == design.entry}
        prefill = PYTHON_FENCE if not roomy and name.endswith(".py") else ""
        text, _ = await ask_for(
            unburdened(turn),
            sections,
            task("projects/build", roomy=roomy, name=name, command=design.command, **values),
            read,
            max_tokens=(await turn.model()).context_tokens // CONTEXT_SHARE,
            prefill=prefill,
            stop=[FENCE_END] if prefill else [],
        )
    if text is None and name in files:
        await turn.notice(f"{name} had to change, and the model gave no new version of it.")
    if text is not None and text != files.get(name):
        await desk.add(turn, name, text)
    return list(turn.pool)[known:]


def _read(
    reply: Reply, name: str, files: Mapping[str, str], given: Mapping[str, str], *, alone: bool = False
) -> tuple[dict[str, str], str]:
    """The code files in a reply, mended, and its words. A file with no name is `name`."""
    written = read_files(reply.text, default_name=name, cut_off=reply.cut_off, existing={name, *files})
    code = {path: text for path, text in written.files.items() if not is_test_file(path) and path not in DOCUMENTS}
    if alone:  # An engineer's only file is the one that was asked for, whatever it is called.
        found = name if name in code or len(code) != 1 or code.keys() & files.keys() else next(iter(code))
        code = {name: code[found]} if found in code else {}
    # Left bare, that call would start the program whenever a test imports the file.
    code = {
        path: _BARE_START.sub(_GUARDED_START, text) if path.endswith(".py") else text for path, text in code.items()
    }
    said = [line for line in written.prose.splitlines() if re.sub(r"(?i)^\W*(file:)?\W*|\W*$", "", line) not in code]
    return with_true_pins(mend(code, before=files), given), "\n".join(said).strip()


def _blamed(attempt: Attempt, names: list[str]) -> str:
    """The file that the flaw names first, or the traceback last, or else the longest."""
    report = attempt.report(traceback=True)
    pattern = "|".join(rf"(?<![\w/]){re.escape(name)}" for name in names)
    named: list[str] = re.findall(pattern, report)
    longest = max(names, key=lambda name: len(attempt.draft.files.get(name, "")))
    return named[-1 if '  File "' in report else 0] if named else longest


def _what_failed(attempt: Attempt) -> str:
    failures = failed(attempt.persons) or failed(attempt.teams)
    names = list(dict.fromkeys(suites.name_of(check.name) or check.name for check in failures))
    more = f" and {len(names) - 1} more" if names[1:] else ""
    return attempt.flaw or (f"`{names[0]}`{more} failed." if names else "")


def _about(before: Mapping[str, str], files: Mapping[str, str]) -> str:
    new = [name for name in files if name not in before]
    changed = ", ".join(f"`{name}`" for name in before if files[name] != before[name])
    lines = sum(len(files[name].splitlines()) for name in new)
    said = [
        new and f"Wrote {counted(len(new), 'file')} in {counted(lines, 'line')}.",
        changed and f"Changed {changed}.",
    ]
    return " ".join(part for part in said if part) or "Changed no code."
