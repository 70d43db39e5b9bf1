"""Compares passing drafts on inputs that the person did not give."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from tercet_roles.checks.example import NOTHING, Example
from tercet_roles.result import Disagreement
from tercet_roles.runs.attempts import Attempt, crashed
from tercet_tools.sandbox.outcomes import Call, Outcome

MAX_SHOWN_VALUE_CHARS = 60


def comparable(passing: Sequence[Attempt], settled: set[Call]) -> list[Call]:
    """Inputs that every passing draft met and one at least could answer. The rest lie outside the request."""
    shared = (
        [call for call in passing[0].outcomes if all(call in other.outcomes for other in passing)] if passing else []
    )
    answered = (call for call in shared if any(other.outcomes[call].status == "returned" for other in passing))
    return [call for call in answered if call not in settled and not call.collect]


def allies(attempt: Attempt, passing: Sequence[Attempt], inputs: Sequence[Call]) -> int:
    """How many independent drafts behave as this one does on every input, itself included."""
    return len({_lineage(other, passing) for other in _alike(attempt, passing, inputs)})


def votes(attempt: Attempt, passing: Sequence[Attempt], inputs: Sequence[Call], repeats: Counter[str]) -> int:
    """Its allies, and each time that one of them was written again: a model repeats right code more than wrong."""
    again = sum(repeats[other.draft.fingerprint] for other in _alike(attempt, passing, inputs))
    return allies(attempt, passing, inputs) + (0 if crashes(attempt, inputs) else again)


def repeats_in(attempts: Sequence[Attempt]) -> Counter[str]:
    """By fingerprint. A repair that changes nothing is no repeat, since the model was shown the code."""
    fresh = [attempt.draft.fingerprint for attempt in attempts if not attempt.draft.repairs]
    return Counter(fresh) - Counter(set(fresh))


def support(attempt: Attempt, passing: Sequence[Attempt], inputs: Sequence[Call]) -> int:
    """Answers shared with other drafts. It decides between groups of one size."""
    return sum(_matches(attempt, other, inputs) for other in passing if other is not attempt)


def crashes(attempt: Attempt, inputs: Sequence[Call]) -> int:
    return sum(crashed(attempt.outcomes[call]) for call in inputs)


def with_doubts(passing: Sequence[Attempt], team_examples: Sequence[Example]) -> list[Attempt]:
    """Marks the team's checks that all independent drafts fail with one answer: the check is the likelier mistake."""
    if len({_lineage(attempt, passing) for attempt in passing}) < 2:
        return list(passing)
    doubted = {
        example.name
        for example in team_examples
        if all(_same(passing[0].outcomes.get(example.call), other.outcomes.get(example.call)) for other in passing)
    }
    return [
        replace(
            attempt,
            teams=[
                check.model_copy(update={"doubted": check.passed is False and check.name in doubted})
                for check in attempt.teams
            ],
        )
        for attempt in passing
    ]


def disagreement(best: Attempt, passing: Sequence[Attempt], inputs: Sequence[Call]) -> Disagreement | None:
    """The shortest input on which another passing draft gives another plain answer."""
    for call in sorted(inputs, key=lambda call: len(call.expression)):
        mine = best.outcomes[call]
        for theirs in (other.outcomes[call] for other in passing):
            showable = all(each.plain and 0 < len(each.value) <= MAX_SHOWN_VALUE_CHARS for each in (mine, theirs))
            if showable and call.expression and not call.setup and not _same(mine, theirs):
                delivered, other = (each.shown or each.value for each in (mine, theirs))
                return Disagreement(call=call.expression, delivered=delivered, other=other)
    return None


def _alike(attempt: Attempt, passing: Sequence[Attempt], inputs: Sequence[Call]) -> list[Attempt]:
    others = (other for other in passing if other is not attempt and inputs)
    return [attempt, *(other for other in others if _matches(attempt, other, inputs) == len(inputs))]


def _lineage(attempt: Attempt, passing: Sequence[Attempt]) -> str:
    """A repair of a passing draft has seen that draft, so the two are one opinion."""
    parent = next((other for other in passing if other.key == attempt.draft.repairs), None)
    return _lineage(parent, passing) if parent else attempt.key


def _matches(one: Attempt, other: Attempt, inputs: Sequence[Call]) -> int:
    return sum(_same(one.outcomes[call], other.outcomes[call]) for call in inputs)


def _same(one: Outcome | None, other: Outcome | None) -> bool:
    if one is None or other is None or one.status != other.status or crashed(one):
        return False
    if one.status != "returned":
        return one.error_types[:1] == other.error_types[:1]
    if one.value in ("", *NOTHING) and other.value == one.value:
        return one.printed == other.printed
    return one.value == other.value or (one.plain and Example.equal("f()", one.value, "team").accepts(other))
