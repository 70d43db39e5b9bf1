"""The act that runs ruff in the sandbox, and the person's own checks if they gave any. It calls no model."""

import asyncio
import re
from collections.abc import Mapping
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from tercet_roles.acts.running import run
from tercet_roles.handoffs.review import Finding, Findings, Severity
from tercet_roles.reviews.material import Source, material_of, texts_of
from tercet_roles.turn import Turn
from tercet_roles.wording import one_line
from tercet_tools.sandbox.sandbox import Sandbox
from tercet_tools.values import Value

RULES = "E9,F,B,PLE"  # Likely faults, and no matter of style.
MAX_LINTED_FILES = 500
MAX_LINT_FINDINGS = 50
MAX_CHECKED_FILES = 10  # A repository's own tests are no examples of the person's, and need its set-up.
MAX_MESSAGE_CHARS = 200

_AGAIN = re.compile(r"^\W*(?:(?:now|please|can you|could you)\W+)*(?:re-?)?review\b|\b(?:look|check) again", re.I)


class _Place(Value):
    row: int


class _Diagnostic(Value):
    code: str | None
    filename: str
    message: str
    location: _Place


async def lint(turn: Turn) -> None:
    """A later message with no new material, such as "why?" or "fix it", is an `errand` for another team."""
    brief = turn.brief
    is_new = await asyncio.to_thread(material_of, brief, new_only=True)
    earlier = brief.request.earlier
    # "Try again" repeats the words of a job that gave nothing.
    is_retry = earlier and not (earlier.answer or earlier.delivered) and brief.text in brief.asked_earlier
    again = is_retry or _AGAIN.search(brief.text) or not brief.text
    if brief.request.carry_on or (earlier and not (is_new or again)):
        await turn.publish(turn.artifact("errand"))
        return
    await turn.announce()
    material = is_new or await asyncio.to_thread(material_of, brief)
    findings = await turn.job.journal.step("ruff", Findings, lambda: _ruff(turn.job.tools.sandbox, material))
    await turn.publish(turn.artifact(turn.role.produces, body=findings))
    if brief.has_checks and len(brief.files) <= MAX_CHECKED_FILES and (files := texts_of(material)):
        await turn.publish(*await run(turn, files))


async def _ruff(sandbox: Sandbox, material: Mapping[str, Source]) -> Findings:
    from ruff import find_ruff_bin

    python = [(name, text.encode()) for name, text in texts_of(material).items() if name.endswith(".py")]
    if not (files := dict(python[:MAX_LINTED_FILES])):
        return Findings()
    if sandbox.backend is None:
        return Findings(gaps=("ruff was not run: there is no sandbox on this machine.",))
    ruff = await asyncio.to_thread(lambda: Path(find_ruff_bin()).resolve())
    options = ["--isolated", "--no-cache", "--exit-zero", "--output-format=json", f"--select={RULES}"]
    argv = [str(ruff), "check", *options, "--", *files]
    ran = await sandbox.run(files, argv, mounts=[ruff], env={"RAYON_NUM_THREADS": "1"})
    try:
        diagnostics = TypeAdapter(list[_Diagnostic]).validate_json(ran.stdout)
    except ValidationError:
        why = f"it {sandbox.limits.problems()[ran.limit]}" if ran.limit else "it cannot be run in this sandbox"
        return Findings(gaps=(f"ruff gave no result: {why}.",))
    findings = [finding for each in diagnostics if (finding := _finding(each, material))]
    findings.sort(key=lambda finding: ("high", "medium", "low").index(finding.severity))
    gaps = [f"ruff found {len(findings) - MAX_LINT_FINDINGS} more."] if len(findings) > MAX_LINT_FINDINGS else []
    gaps += [f"ruff saw the first {MAX_LINTED_FILES} files."] if len(python) > MAX_LINTED_FILES else []
    return Findings(findings=tuple(findings[:MAX_LINT_FINDINGS]), linted=tuple(files), gaps=tuple(gaps))


def _finding(found: _Diagnostic, material: Mapping[str, Source]) -> Finding | None:
    """In a change, only what is on a changed line."""
    name = max((name for name in material if found.filename.endswith(f"/{name}")), key=len, default="")
    if not name or ((added := material[name].added) is not None and found.location.row not in added):
        return None
    rule, line = found.code or "invalid-syntax", min(found.location.row, max(material[name].lines))
    text = one_line(found.message, MAX_MESSAGE_CHARS).rstrip(".") + "."
    return Finding(file=name, line=line, severity=_severity(rule), text=text, rule=rule)


def _severity(rule: str) -> Severity:
    if rule.startswith(("invalid", "E9", "F7", "F82", "PLE")):
        return "high"
    return "low" if rule.startswith(("F4", "F541", "F84", "B007", "B9")) else "medium"
