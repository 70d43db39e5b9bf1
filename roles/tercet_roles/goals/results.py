"""A goal's result. Its verdict rests on the runs of the files as they stand at the end, not on a task's own."""

import re
from collections import Counter

from tercet_roles.artifacts import PERSON, Artifact, Draft, Pool, Probes, Recalled, Run
from tercet_roles.handoffs.agenda import Agenda
from tercet_roles.result import Result
from tercet_roles.wording import without_claims

HANDED_OUT = "handed-out"  # In the key of all that a task's team publishes. A role's own part has a full stop.
RESULTS = "results.md"
MAX_LISTED_CHARS = 100
RETOLD = f"The summary's quotations and sources were not checked. `{RESULTS}` has the research as it came."

_STATES = {"done": "done", "failed": "failed", "open": "left", "dropped": "not needed"}


def deliverable(pool: Pool) -> Pool:
    """A goal's pool without the workings of its tasks. Any other pool is returned as it is.

    The drafts that stay are the latest whole one, and those of a task that was cut short.
    """
    if not (agendas := pool.holding(Agenda)):
        return pool
    depth, keys = agendas[0][0].key.count(f"/{HANDED_OUT}/"), [artifact.key for artifact in pool]
    own = Pool(artifact for artifact in pool if artifact.key.count(f"/{HANDED_OUT}/") <= depth)
    joined = [artifact.key for artifact, _ in own.holding(Draft) if not artifact.role]
    kept = {artifact.key for artifact in own} - set(joined[:-1])
    under_way = set(keys[keys.index(own.holding(Agenda)[-1][0].key) :])
    return Pool(
        _beside_files(each) if joined and each.kind == "answer" else each
        for each in pool
        if each.key in kept
        or each.role == PERSON
        or isinstance(each.body, Run | Recalled)
        or (each.key in under_way and isinstance(each.body, Draft | Probes))
    )


def with_agenda(result: Result, pool: Pool) -> Result:
    """`result` as it is, unless the job kept a task list."""
    if not (held := pool.holding(Agenda)):
        return result
    agenda = held[-1][1]
    agenda = agenda.with_next("open") if agenda.having("doing") else agenda
    counts = Counter[str](task.state for task in agenda.tasks)
    tally = (
        f"Tasks: {', '.join(f'{counts[state]} {word}' for state, word in _STATES.items() if counts[state]) or 'none'}."
    )
    standing = f"{tally} {agenda.ended_by}".strip()
    outcomes = [each.text for each in pool if each.key.endswith(f"/{RESULTS}")]
    record = "\n\n".join(["# Tasks", agenda.listed(), standing, *outcomes]) + "\n"
    verdict, headline, text = result.verdict, result.headline, result.text
    if verdict == "error" and counts["done"]:  # Only the summary is missing.
        verdict, headline = "untested" if result.checks else "answered", ""
    if verdict == "answered" and counts["failed"] and not counts["done"]:
        verdict, headline = "failed", "No task was finished."
    if verdict == "untested" and not result.files:  # The person gave checks, and no task wrote code.
        verdict, headline = "failed", "No file is delivered."
    listed = agenda.listed(MAX_LISTED_CHARS)
    retells = text and any(task.team == "research" for task in agenda.having("done"))
    return result.model_copy(
        update={
            "verdict": verdict,
            "caveats": (*result.caveats, RETOLD) if retells else result.caveats,
            "headline": headline and f"{headline} {standing}",
            "text": "\n\n".join(filter(None, (listed, text) if headline else (text, f"**{standing}**\n{listed}"))),
            "made": {**result.made, **({} if RESULTS in result.files else {RESULTS: record.encode()})},
        }
    )


def _beside_files(summary: Artifact) -> Artifact:
    """The verdict alone says what was tested, and the only code under it is the code that was run."""
    return summary.model_copy(update={"text": without_claims(re.sub(r"(?s)```.*?(?:```|\Z)", "", summary.text))})
