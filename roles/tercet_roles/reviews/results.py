"""A review as a job's result. Code writes all of it but each finding's own sentence."""

from collections.abc import Sequence
from functools import reduce
from operator import or_

from tercet_roles.artifacts import Draft, Pool, Run
from tercet_roles.brief import Brief
from tercet_roles.drafts.fences import render_files
from tercet_roles.handoffs.review import Finding, Findings
from tercet_roles.result import CheckResult, Result
from tercet_roles.reviews.material import material_of, texts_of
from tercet_roles.runs.attempts import examine
from tercet_roles.wording import counted, one_line

REPORT = "review.md"
MAX_LISTED_CHARS = 1400  # With the rest, one message in Discord.
MAX_NAMED_FILES = 2
MAX_NAME_CHARS = 100
NOTHING = "There is nothing to review. Attach a file, paste code or a diff, or give the link of a pull request."
UNFINISHED = "The review was not finished."
MEANING = "Shown: the team's test fails on this code. What the test expects is the team's reading."

_UNDER_WAY = ("lint", "findings", "part")


def so_far(pool: Pool) -> Findings:
    """The last whole review, with the parts that were finished since. So a Stop loses none of them."""
    held = pool.holding(Findings)
    whole = max((index for index, (artifact, _) in enumerate(held) if artifact.kind != "part"), default=0)
    parts = sorted(held[whole + 1 :], key=lambda each: each[0].key)
    return reduce(or_, (part for _, part in parts), held[whole][1] if held else Findings())


def as_review(brief: Brief, pool: Pool) -> Result | None:
    """None unless the job was a review."""
    if not (held := pool.holding(Findings)):
        return None
    review, material = so_far(pool), material_of(brief)
    if not material:
        return Result(verdict="answered", text=NOTHING)
    if not review.read and not review.findings:
        return Result(verdict="error", headline="The model gave no review that could be read.", caveats=review.gaps)
    findings = sorted(review.findings, key=_rank)
    runs = [run for _, run in pool.holding(Run)]
    checks = examine("", "", Draft(files=texts_of(material)), brief, runs).persons if runs else []
    caveats = (*[MEANING] * any(each.shown for each in findings), *_coverage(review), *review.gaps)
    if review.misplaced:
        caveats += (f"Dropped {counted(review.misplaced, 'finding')} whose file or line is not in what you sent.",)
    head = [_headline(findings), *[UNFINISHED] * (held[-1][0].kind in _UNDER_WAY), *_yours(checks)]
    rows: list[str] = []
    for number, finding in enumerate(findings, 1):
        if rows and sum(map(len, rows)) + len(row(number, finding)) > MAX_LISTED_CHARS:
            rows.append(f"And {len(findings) - len(rows)} more, in {REPORT}.")
            break
        rows.append(row(number, finding))
    tests = {f"test_finding_{number}.py": each.test for number, each in enumerate(findings, 1) if each.shown}
    passages = [f"{row(number, each)}\n\n{_test(each)}".strip() for number, each in enumerate(findings, 1)]
    report = "\n\n".join(["# Review", *head, *passages, *caveats]) + "\n"
    made = {name: text.encode() for name, text in {REPORT: report, **tests}.items()} if findings else {}
    return Result(verdict="answered", text="\n".join([*head, *rows]), caveats=caveats, checks=tuple(checks), made=made)


def row(number: int, finding: Finding) -> str:
    standing = "shown" if finding.shown else "opinion"
    source = f" (ruff {finding.rule})" if finding.rule else ""
    lines = [f"{number}. **{finding.severity.capitalize()}, {standing}** `{finding.file}:{finding.line}`{source}"]
    lines.append(finding.text)
    if finding.shown:
        lines.append(f"Its test fails: `{finding.evidence.replace('`', chr(39))}`")
    elif finding.evidence:
        lines.append(f"Not shown: {finding.evidence.partition(': ')[0]}.")
    return "\n   ".join(lines)


def _rank(finding: Finding) -> tuple[object, ...]:
    return not finding.shown, ("high", "medium", "low").index(finding.severity), finding.file, finding.line


def _headline(findings: Sequence[Finding]) -> str:
    shown = sum(finding.shown for finding in findings)
    if not findings:
        return "**No findings.** That is the reviewer's opinion, and no test backs it."
    if not shown:
        which = "any" if findings[1:] else "it"
        return f"**{counted(len(findings), 'finding')}, as opinion.** No failing test shows {which}."
    rest = f" The {'other is' if len(findings) - shown == 1 else 'others are'} opinion." * (shown < len(findings))
    return f"**{counted(len(findings), 'finding')}, {shown} shown by a failing test.**{rest}"


def _coverage(review: Findings) -> list[str]:
    def named(files: Sequence[str]) -> str:
        return " and ".join(f"`{name}`" for name in files) if len(files) <= MAX_NAMED_FILES else f"{len(files)} files"

    ruff = "ruff ran on " + ("the same" if review.linted == review.read else named(review.linted)) + "."
    said = [review.read and f"The reviewer read {named(review.read)}.", review.linted and ruff]
    return [" ".join(part for part in said if part)] if any(said) else []


def _yours(checks: Sequence[CheckResult]) -> list[str]:
    """The person's own examples and tests, run on the code as it was sent."""
    states = {"passed": True, "failed": False, "not run": None}
    counts = {name: sum(check.passed is state for check in checks) for name, state in states.items()}
    tally = ", ".join(f"{count} {name}" for name, count in counts.items() if count)
    failing = [f" It fails `{one_line(check.name, MAX_NAME_CHARS)}`." for check in checks if check.passed is False]
    return [f"Your checks: {tally}.{''.join(failing[:1])}"] if checks else []


def _test(finding: Finding) -> str:
    block = render_files({"test.py": finding.test}).partition("\n")[2] if finding.test else ""
    return "\n\n".join([block, finding.evidence.partition(": ")[2] * (not finding.shown)])
