"""What a project adds to a job's result: the table of criteria, the documents and the zip. No model has a say."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from tercet_roles.artifacts import Artifact, Draft, Pool
from tercet_roles.brief import Brief
from tercet_roles.files import is_module
from tercet_roles.handoffs.project import (
    CRITERIA,
    DESIGN,
    GITIGNORE,
    README,
    REQUIREMENTS,
    TASKS,
    Criterion,
    Design,
    Requirements,
    Start,
)
from tercet_roles.projects import documents, suites
from tercet_roles.projects.state import code_of, design_of, requirements_of, suite_of
from tercet_roles.projects.structure import deleted_import
from tercet_roles.result import CheckResult, Result
from tercet_roles.runs.attempts import Attempt
from tercet_roles.runs.programs import is_picture
from tercet_roles.wording import UNCHANGED, one_line

MAX_SUBJECT_CHARS = 72
MAX_BODY_CHARS = 400

Change = tuple[str, str, Mapping[str, str]]  # Author, message and files.


def as_project(result: Result, brief: Brief, best: Attempt, pool: Pool) -> Result:
    """`result` as it is, unless the job built a project."""
    from tercet_roles.projects.history import Step, zipped  # dulwich is slow to import.

    requirements, design = requirements_of(brief, pool), design_of(brief, pool)
    if not (pool.holding(Design) and requirements and design):
        return result
    lineage = _lineage(best, pool)
    # After a message that no draft follows yet, a test's number may belong to a criterion as it was worded before.
    is_current = any(artifact.key == best.key for artifact in pool.split("steer")[-1])
    tested = requirements if is_current else requirements_of(brief, _before(best.key, pool)) or Requirements()
    sent = requirements_of(brief, Pool()) or Requirements()  # What the tests in a zip that was sent back are about.
    meant = {"team": tested.criteria, "person": sent.criteria}
    criteria = tuple(
        _criterion(number, text, [check for check in result.checks if meant[check.source].get(number) == text])
        for number, text in requirements.criteria.items()
    )
    deleted = [name for name in design.deleted if name not in best.draft.files]
    caveats = (*_inspected(brief, best, design, pool), *_rewritten(brief, lineage), *_untried(brief, best))
    caveats += _deleted(brief, design, deleted) or ("No code was changed.",) * (UNCHANGED in result.caveats)
    caveats += tuple(each for each in result.caveats if each != UNCHANGED)
    headline = f"{result.headline} {_tally(criteria)}" if result.checks and not best.flaw else result.headline
    table = documents.criteria_document(criteria, [headline, *caveats])
    changes = list(_changes(brief, requirements, design, lineage, pool, table))
    files = {name: text for _, _, changed in changes for name, text in changed.items()}
    steps = [Step("Tercet", "Add the files that came with the request", _given(brief, requirements))]
    steps += [Step(by, message, {name: text.encode() for name, text in each.items()}) for by, message, each in changes]
    steps.insert(-1, Step("Engineer", one_line(f"Delete {', '.join(deleted)}", MAX_SUBJECT_CHARS), {}, deleted))
    pictures = {name: data for name, data in result.made.items() if is_picture(name) and name not in files}
    bundle = f"{requirements.name}.zip"
    earlier = brief.request.originals.get(bundle) if REQUIREMENTS in brief.delivered else None
    return result.model_copy(
        update={
            "headline": headline,
            "criteria": criteria,
            "caveats": caveats,
            "text": result.text if pool.split("steer")[-1].of("answer") else "",  # A repair's words are in the history.
            "files": files,
            "made": {**pictures, bundle: zipped(requirements.name, steps, earlier)},
            "bundle": bundle,
        }
    )


def _criterion(number: int, text: str, checks: Sequence[CheckResult]) -> Criterion:
    own = [check for check in checks if number in suites.criteria_of(suites.name_of(check.name))]
    failing, unrun = ([check for check in own if check.passed is state] for state in (False, None))
    deciding = failing or unrun or own
    names = tuple(dict.fromkeys(suites.name_of(check.name) for check in deciding))
    if failing or (own and not unrun):
        return Criterion(
            number=number, text=text, state="fails" if failing else "passes", checks=names, detail=deciding[0].detail
        )
    return Criterion(
        number=number, text=text, state="not checked", checks=names, detail=unrun[0].detail if unrun else ""
    )


def _tally(criteria: Sequence[Criterion]) -> str:
    states = Counter[str](criterion.state for criterion in criteria)
    if states["passes"] == len(criteria):
        return "Each criterion has a test that passes."
    names = {"passes": "met", "fails": "not met", "not checked": "not checked"}
    return f"Criteria: {', '.join(f'{states[state]} {name}' for state, name in names.items() if states[state])}."


def _inspected(brief: Brief, best: Attempt, design: Design, pool: Pool) -> list[str]:
    missing = [name for name in design.parts if name not in best.draft.files]
    if missing and not (best.load and best.flaw):  # Or else the flaw names them.
        return [f"Not written: {', '.join(missing)}."]
    if best.load is None or best.flaw or not any(map(is_module, best.draft.files)):
        return []
    digest = brief.digest(best.draft.files)
    start = next((start for _, start in pool.holding(Start) if start.digest == digest), None)
    found = f"{'Imports' if best.load.status == 'returned' else 'Imports of its own files'} resolve"
    if start and start.started:
        going = " It was still running at the time limit." if start.outcome.status == "limit" else ""
        return [f"{found}, no stub is left, and `{design.command}` starts.{going}"]
    unstarted = (
        f" `{design.command}` was not seen to start: it {start.outcome.problem.removeprefix('it ')}." if start else ""
    )
    return [f"{found}, and no stub is left.{unstarted}"]


def _rewritten(brief: Brief, lineage: Sequence[tuple[Artifact, Draft]]) -> list[str]:
    """A test that was changed after it failed is weaker evidence."""
    first, last = (suites.tests_in(draft.files.get(suite_of(brief), "")) for _, draft in (lineage[0], lineage[-1]))
    names = [f"`{name}`" for name, source in last.items() if first.get(name) != source]
    if not any(artifact.kind == "correction" for artifact, _ in lineage):
        return []
    return [f"After a failure, the tester rewrote {', '.join(names) or 'what the tests share'}."]


def _deleted(brief: Brief, design: Design, names: Sequence[str]) -> tuple[str, ...]:
    path = suite_of(brief)
    dropped = " The earlier tests went too." if deleted_import({path: brief.files.get(path, "")}, design) else ""
    return (f"Deleted {', '.join(f'`{name}`' for name in names)}.{dropped}",) if names else ()


def _untried(brief: Brief, best: Attempt) -> list[str]:
    path, files = suite_of(brief), best.draft.files
    old, new = (set(suites.tests_in(each.get(path, "")).values()) for each in (brief.delivered, files))
    is_changed = any(text != brief.files.get(name) for name, text in code_of(files).items())
    is_untried = old and new <= old and is_changed and brief.text and not brief.new_checks
    return ["No test is new, so none was written for this change."] if is_untried else []


def _lineage(best: Attempt, pool: Pool) -> list[tuple[Artifact, Draft]]:
    """From the first draft to the delivered one, by way of the repairs that led to it."""
    drafts = {artifact.key: (artifact, draft) for artifact, draft in pool.holding(Draft)}
    lineage = [drafts[best.key]]
    while (parent := lineage[0][1].repairs) in drafts:
        lineage.insert(0, drafts[parent])
    return lineage


def _before(key: str, pool: Pool) -> Pool:
    artifacts = list(pool)
    return Pool(artifacts[: [artifact.key for artifact in artifacts].index(key)])


def _changes(
    brief: Brief,
    requirements: Requirements,
    design: Design,
    lineage: Sequence[tuple[Artifact, Draft]],
    pool: Pool,
    table: str,
) -> Iterator[Change]:
    """The job's work, in the order in which it was done."""
    old, first = brief.files, lineage[0][1].files
    verb = "Update" if REQUIREMENTS in old else "Add"
    asked = one_line(brief.text, MAX_BODY_CHARS)
    written = {REQUIREMENTS: documents.requirements_document(requirements)}
    written[GITIGNORE] = old.get(GITIGNORE, "__pycache__/\n.pytest_cache/\n")
    yield "Product manager", f"{verb} the requirements\n\nAsked: {asked}", written
    tasks = tuple(name for name in design.parts if name in design.tasks or first.get(name) != old.get(name))
    planned = documents.tasks_document(design.model_copy(update={"tasks": tasks}), old.get(TASKS, ""))
    # What was asked and settled joins the notes, so that a follow-up knows it too.
    settled = [
        f"Question from the {query.role.replace('_', ' ')}: {query.text.partition(': ')[2]}\n"
        f"Answer: {one_line(answer.text, MAX_BODY_CHARS)}"
        for query, answer in _exchanges(pool)
    ]
    designed = documents.design_document(design.model_copy(update={"notes": "\n\n".join([design.notes, *settled])}))
    yield "Architect", f"{verb} the design and the tasks", {DESIGN: designed, TASKS: planned}
    for name in (name for wave in design.waves(tasks) for name in wave if name in first):
        subject = f"{'Change' if name in old else 'Add'} {name}"
        yield "Engineer", f"{subject}\n\n{documents.about(design.parts[name])}", {name: first[name]}
    yield "Tester", f"{verb} the acceptance tests", first
    for artifact, draft in lineage[1:]:
        subject = "Correct the tests" if artifact.kind == "correction" else "Repair the code"
        yield artifact.role.capitalize(), f"{subject}\n\n{one_line(artifact.text, MAX_BODY_CHARS)}", draft.files
    yield "Writer", f"{verb} the README", {README: _readme(requirements, design, pool, old.get(README, ""))}
    yield "Tercet", "Record what was checked", {CRITERIA: table}


def _exchanges(pool: Pool) -> list[tuple[Artifact, Artifact]]:
    """Paired by key, since engineers ask side by side."""
    answers = {answer.key.removesuffix("asked/clarification"): answer for answer in pool.of("clarification")}
    return [(query, answers[at]) for query in pool.of("query") if (at := query.key.removesuffix("query")) in answers]


def _readme(requirements: Requirements, design: Design, pool: Pool, before: str) -> str:
    """Whatever the writer left out, it says how the program is started."""
    written = pool.last("readme")
    text = written.text if written else before or f"# {requirements.name}\n\n{requirements.summary}".strip() + "\n"
    started = design.command.removeprefix("python ")
    return text if started in text or text == before else f"{text}\n## Run it\n\n```\n{design.command}\n```\n"


def _given(brief: Brief, requirements: Requirements) -> dict[str, bytes]:
    own = {*brief.delivered, f"{requirements.name}.zip"}
    return {name: data for name, data in brief.contents({}).items() if name not in own}
