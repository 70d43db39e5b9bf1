"""How a job ended. Code computes it from the sandbox's record of the delivered bytes, and no model can set it."""

from dataclasses import replace

from tercet_roles.artifacts import PERSON, Draft, Pool, Recalled
from tercet_roles.brief import Brief, brief_of
from tercet_roles.debugging import results as debugging
from tercet_roles.decisions import decisions
from tercet_roles.drafts.pieces import definitions
from tercet_roles.goals.results import deliverable, with_agenda
from tercet_roles.handoffs.research import Inquiry
from tercet_roles.intent import intent_of
from tercet_roles.notes.results import from_memory
from tercet_roles.projects.results import as_project
from tercet_roles.repositories.results import for_repository, with_patch
from tercet_roles.request import Request
from tercet_roles.result import Result, Verdict
from tercet_roles.reviews.results import as_review
from tercet_roles.runs.attempts import Attempt, examine, failed, set_aside
from tercet_roles.runs.running import bind
from tercet_roles.scope import works_on_repository
from tercet_roles.search.evidence import Evidence, weigh
from tercet_roles.search.results import for_code
from tercet_roles.tutoring.results import as_lesson
from tercet_roles.wording import NO_ANSWER, answer_caveats, without_claims

NOT_RUN_BY_TEAM = "Not tested: this team runs no code."
NO_CODE = "No file is delivered: the model wrote no code."
NO_ROOM = "No file is delivered: the model ran out of room before it finished one. Ask for a smaller part."


def conclude(request: Request, pool: Pool) -> Result:
    """The result of a job whose team has nothing more to do."""
    pool = deliverable(pool)
    brief = brief_of(request, pool)
    result = _in_repository(brief, pool) if works_on_repository(request) else _by_evidence(weigh(brief, pool), pool)
    result = with_agenda(result, pool)
    read_since = tuple(f"{link} was not read" for _, inquiry in pool.holding(Inquiry) for link in inquiry.read)
    notices = [notice.text for notice in pool.of("notice") if not notice.text.startswith(read_since)]
    return result.model_copy(
        update={
            "caveats": tuple(dict.fromkeys([*result.caveats, *from_memory(result, pool), *notices])),
            "asked_earlier": brief.asked_earlier,
            "decisions": decisions(request, pool),
            "contradicted": brief.contradicted,
            "pasted": brief.pasted,
            "recalled": tuple(recalled.note for _, recalled in pool.holding(Recalled)),
        }
    )


def _in_repository(brief: Brief, pool: Pool) -> Result:
    result = for_repository(brief, pool, set_aside(brief))
    text = result.text if result.verdict == "answered" else without_claims(result.text)
    return result.model_copy(update={"text": text, "examples": brief.examples})


def _by_evidence(evidence: Evidence, pool: Pool) -> Result:
    brief, best = evidence.brief, evidence.deliverable
    if not best and (lesson := as_lesson(brief, pool)):
        return lesson
    result = _with_code(evidence, best, pool) if best else as_review(brief, pool) or _without_code(evidence, pool)
    about_case = debugging.caveats(brief.case, None) if brief.case and not best else ()
    return result.model_copy(
        update={
            "caveats": (*about_case, *result.caveats),
            "case": brief.case,
            "examples": tuple(bind(brief, best.draft.files)) if best else brief.examples,
            "failed_as_supplied": _failed_as_supplied(evidence),
        }
    )


def _with_code(evidence: Evidence, best: Attempt, pool: Pool) -> Result:
    """The verdict is settled, then worded, then packed: as a project's zip, or as a patch to the person's files."""
    brief = evidence.brief
    judged = replace(best, persons=[*best.persons, *set_aside(brief)])
    result = for_code(_verdict(evidence, judged), judged, evidence, pool)
    return with_patch(as_project(result, brief, best, pool), brief)


def conclude_early(request: Request, pool: Pool, verdict: Verdict, why: str) -> Result:
    """The result of a job that was stopped or met an error. What exists is still delivered."""
    result = conclude(request, pool)
    if result.files:
        why = f"{why} The best draft so far is here. {result.headline}"
    has_work = result.contents or pool.of("answer")
    caveats = result.caveats if has_work else tuple(notice.text for notice in pool.of("notice"))
    text = result.text if has_work else ""
    return result.model_copy(update={"verdict": verdict, "headline": why, "caveats": caveats, "text": text})


def _verdict(evidence: Evidence, best: Attempt) -> Verdict:
    if best.flaw or failed(best.persons):
        return "failed"
    # Checks that a person's own code already passed say nothing about what was done to it.
    if best.persons and all(check.passed for check in best.persons) and _failed_as_supplied(evidence) != ():
        return "passed"
    if any(check.passed for check in best.teams):
        return "self_tested"
    if not best.persons and best.teams and len(failed(best.teams)) == len(best.teams):
        return "failed"
    return "untested"


def _failed_as_supplied(evidence: Evidence) -> tuple[str, ...] | None:
    """The checks that the person's own code failed, in this job or an earlier one. None if they gave no code."""
    brief, earlier = evidence.brief, evidence.brief.request.earlier
    before = () if brief.new_code and _is_checked(brief) else earlier.failed_as_supplied if earlier else None
    if before is None:
        return None
    now = [check.name for check in failed(evidence.supplied.persons)] if evidence.supplied else []
    return tuple(sorted({*before, *now} - brief.retracted))


def _is_checked(brief: Brief) -> bool:
    """Whether the checks are about the person's code, and not about something new beside it."""
    defined = {name for text in brief.supplied.values() for name in definitions(text)}
    is_new = brief.functions and defined.isdisjoint(brief.functions) and not brief.test_files
    return not is_new or brief.language.embedded


def _without_code(evidence: Evidence, pool: Pool) -> Result:
    brief, attempts = evidence.brief, evidence.attempts
    checks = (*examine("", "", Draft(files={}), brief, ()).persons, *set_aside(brief))
    if attempts:
        cut_off, said = any(attempt.draft.cut_off for attempt in attempts), attempts[-1].remarks.strip()
        if said and not cut_off and intent_of(brief) != "code":  # The coder found that no code was asked for.
            return Result(verdict="answered", text=said, caveats=answer_caveats(said))
        headline = NO_ROOM if cut_off else NO_CODE
        return Result(verdict="failed", headline=headline, text=without_claims(attempts[-1].remarks), checks=checks)
    spoken = [
        each
        for each in pool
        if each.role not in ("", PERSON) and each.kind not in ("plan", "question", "summary", "gap")
    ]
    answer = pool.last("answer") or next(reversed(spoken), None)
    if not answer or not answer.text:
        return Result(verdict="error", headline=NO_ANSWER, checks=checks)
    caveats = answer_caveats(answer.text, predates_steer=answer not in pool.split("steer")[-1])
    if not brief.new_checks:
        return Result(verdict="answered", text=answer.text, caveats=caveats)
    if "```" in answer.text:
        return Result(verdict="untested", headline=NOT_RUN_BY_TEAM, text=answer.text, checks=checks)
    return Result(verdict="failed", headline=NO_CODE, text=answer.text, checks=checks)
