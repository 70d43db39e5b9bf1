"""What the team does after a run."""

from typing import Literal

from tercet_roles.effort import Effort
from tercet_roles.runs.attempts import Attempt, failed
from tercet_roles.runs.programs import RUNS
from tercet_roles.search.evidence import Evidence
from tercet_roles.search.openings import signatures

Move = Literal["repair", "redraft", "probe", "done"]

MAX_EMPTY_REPLIES = 2  # In a row from the start, not counting those that were cut off.


def next_move(evidence: Evidence, effort: Effort) -> Move:
    best = evidence.best
    if best is None:
        refused = sum(not attempt.draft.cut_off for attempt in evidence.attempts) >= MAX_EMPTY_REPLIES
        return "done" if refused or _drafts_left(evidence, effort) <= 0 else "redraft"
    if best.passes:
        if best.blind and all(attempt.blind or attempt.flaw for attempt in evidence.ranked):
            return "done"  # What the sandbox withholds is no failure.
        if not best.blind and _should_probe(evidence, effort, best):
            return "probe"
        if not best.blind and _settled(evidence, effort, best):
            return "done"
    if _drafts_left(evidence, effort) <= 0 or _going_in_circles(evidence, effort):
        return "done"
    return "repair" if _repair_may_pay(evidence, effort, best) else "redraft"


def wave_size(evidence: Evidence, effort: Effort) -> int:
    """One draft at first, and one for a second opinion, since that often settles it."""
    if effort.agreeing == 1 and (not evidence.ranked or evidence.passing):
        return 1
    return max(1, min(effort.wave, _drafts_left(evidence, effort)))


def _should_probe(evidence: Evidence, effort: Effort, best: Attempt) -> bool:
    if not best.persons and any(check.name == RUNS for check in best.teams):
        return False  # What it makes from the person's file says more than asserts on its helpers would.
    if (case := evidence.brief.case) and case.faults and effort.agreeing == 1:
        return False  # The run that showed the error is the check.
    wanted = effort.thorough or not (best.persons or best.teams)
    callable_ = bool(signatures(best.draft.files)) and best.load is not None and best.load.status == "returned"
    return wanted and callable_ and not evidence.has_probed and evidence.tokens < effort.max_tokens


def _settled(evidence: Evidence, effort: Effort, best: Attempt) -> bool:
    objected = best.crashes or any(not check.doubted for check in failed(best.teams))
    if not objected and (effort.agreeing == 1 or not (evidence.probed or evidence.brief.examples)):
        return True
    # Drafts that agree outrank the team's checks.
    return evidence.agreed >= max(effort.agreeing, 2)


def _drafts_left(evidence: Evidence, effort: Effort) -> int:
    if evidence.tokens >= effort.max_tokens:
        return 0
    written = evidence.attempts
    left = effort.max_drafts - len(written)
    first_pass = next((index for index, attempt in enumerate(written, 1) if attempt.passes and not attempt.blind), None)
    return left if first_pass is None else min(left, first_pass + effort.max_second_opinions - len(written))


def _going_in_circles(evidence: Evidence, effort: Effort) -> bool:
    prints = [attempt.draft.fingerprint for attempt in evidence.attempts]
    before, lately = prints[: -effort.max_repeats], prints[-effort.max_repeats :]
    return bool(before) and set(lately) <= set(before)


def _repair_may_pay(evidence: Evidence, effort: Effort, best: Attempt) -> bool:
    """Repair goes on while it gains. A model that cannot use feedback soon gets only fresh drafts."""
    if not best.report():
        return False
    crashes = best.crashes or any(check.name == RUNS for check in failed(best.teams))
    if best.passes and effort.thorough and not crashes and len(evidence.passing) < 2:
        return False  # The team's check may be the mistake, and only an independent draft can tell.
    by_key = {attempt.key: attempt for attempt in evidence.attempts}
    idle = [
        parent
        for attempt in evidence.attempts
        if (parent := by_key.get(attempt.draft.repairs or "")) and _score(attempt) <= _score(parent)
    ]
    same_print = {parent.draft.fingerprint for parent in idle}
    last_was_idle = bool(idle) and evidence.attempts[-1].draft.repairs == idle[-1].key
    return len(idle) < effort.max_idle_repairs and best.draft.fingerprint not in same_print and not last_was_idle


def _score(attempt: Attempt) -> tuple[object, ...]:
    return attempt.merit, -len(attempt.crashes), -len(failed(attempt.teams))
