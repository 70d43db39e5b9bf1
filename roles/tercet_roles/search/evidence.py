"""Weighs all drafts of a job. A lower rung of trust never overrules a higher one."""

from collections.abc import Sequence
from dataclasses import dataclass

from tercet_roles.artifacts import Draft, Pool, Probes, Run
from tercet_roles.brief import Brief
from tercet_roles.debugging.judging import judged
from tercet_roles.runs.attempts import Attempt, examine
from tercet_roles.runs.programs import RUNS
from tercet_roles.search import agreement
from tercet_tools.sandbox.outcomes import Call


@dataclass(frozen=True)
class Evidence:
    brief: Brief
    attempts: Sequence[Attempt]  # Since the person last steered, in order, repeats and empty replies included.
    ranked: Sequence[Attempt]  # The distinct ones that hold code, best first.
    passing: Sequence[Attempt]
    steered_from: Attempt | None  # The best draft from before the person last steered.
    supplied: Attempt | None  # The code as it was before the job.
    probed: Sequence[Call]  # The critic's inputs.
    has_probed: bool
    compared: Sequence[Call]
    tokens: int

    @property
    def best(self) -> Attempt | None:
        return self.ranked[0] if self.ranked else None

    @property
    def deliverable(self) -> Attempt | None:
        """The best draft, unless an older one does better on the person's checks."""
        old, new = self.steered_from, self.best
        return old if old and (not new or old.merit > new.merit) else new

    @property
    def agreed(self) -> int:
        best = self.best
        return agreement.allies(best, self.passing, self.compared) if best and best.passes else 0


def weigh(brief: Brief, pool: Pool) -> Evidence:
    """Each steering message starts the search anew, from the best draft before it."""
    runs = [run for _, run in pool.holding(Run)]
    first, *later = pool.split("steer")
    evidence = _weigh(brief, first, runs, None)
    for stretch in later:
        evidence = _weigh(brief, stretch, runs, evidence.deliverable)
    return evidence


def _weigh(brief: Brief, current: Pool, runs: Sequence[Run], steered_from: Attempt | None) -> Evidence:
    probes = [probes for _, probes in current.holding(Probes)]
    settled = {example.call for example in brief.examples}
    written = {example.name: example for each in probes for example in each.examples if example.call not in settled}
    examples = [example for name, example in written.items() if name not in brief.retracted]
    inputs = [call for each in probes for call in each.inputs]
    drafts = current.holding(Draft)
    drafts = [each for each in drafts if each[0].kind != "part"] or drafts  # Parts are there for a Stop to deliver.
    attempts = [
        judged(examine(artifact.key, artifact.text, draft, brief, runs, examples, inputs), brief)
        for artifact, draft in drafts
    ]
    distinct = _distinct(attempts)
    passing = agreement.with_doubts([attempt for attempt in distinct if attempt.passes], examples)
    compared, repeats = agreement.comparable(passing, settled), agreement.repeats_in(attempts)

    def trust(attempt: Attempt) -> tuple[object, ...]:
        return (
            attempt.merit,
            not any(check.name == RUNS and not check.passed for check in attempt.teams),
            agreement.votes(attempt, passing, compared, repeats),
            -agreement.crashes(attempt, compared),
            agreement.support(attempt, passing, compared),
            sum(check.passed is True for check in attempt.teams),
            repeats[attempt.draft.fingerprint],
        )

    passing = sorted(passing, key=trust, reverse=True)  # Not in place: `trust` reads the list.
    # Of two that fail alike, the later one has had more to go on.
    failing = [attempt for attempt in reversed(distinct) if not attempt.passes]
    ranked = sorted([*passing, *failing], key=lambda attempt: attempt.merit, reverse=True)

    return Evidence(
        brief,
        attempts,
        ranked,
        passing,
        steered_from=steered_from,
        supplied=examine("", "", Draft(files=brief.supplied), brief, runs) if brief.supplied else None,
        probed=[*(example.call for example in examples), *inputs],
        has_probed=bool(probes),
        compared=compared,
        tokens=sum(artifact.tokens for artifact in current),
    )


def _distinct(attempts: Sequence[Attempt]) -> list[Attempt]:
    """Of drafts that differ only in comments, one may have a flaw, or may not have been run."""
    alike: dict[str, list[Attempt]] = {}
    for attempt in attempts:
        if attempt.draft.files:
            alike.setdefault(attempt.draft.fingerprint, []).append(attempt)
    return [max(group, key=lambda attempt: (attempt.merit, len(attempt.outcomes))) for group in alike.values()]
