"""A project as it stands: this job's hand-offs, or else the documents that an earlier job delivered."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import count
from typing import TYPE_CHECKING

from tercet_roles.artifacts import Draft, Pool
from tercet_roles.brief import Brief
from tercet_roles.files import is_test_file
from tercet_roles.handoffs.project import DESIGN, DOCUMENTS, REQUIREMENTS, Design, Requirements
from tercet_roles.projects import suites
from tercet_roles.projects.documents import read_design, read_requirements
from tercet_roles.projects.structure import deleted_import
from tercet_roles.runs.attempts import Attempt

if TYPE_CHECKING:  # A verdict needs no model's client.
    from tercet_roles.turn import Turn


def requirements_of(brief: Brief, pool: Pool) -> Requirements | None:
    handed = pool.holding(Requirements)
    return handed[-1][1] if handed else read_requirements(brief.files.get(REQUIREMENTS, ""))


def design_of(brief: Brief, pool: Pool) -> Design | None:
    if handed := pool.holding(Design):
        return handed[-1][1]
    design = read_design(brief.files.get(DESIGN, ""))
    return design and design.model_copy(update={"tasks": ()})


def changed_criteria(brief: Brief, pool: Pool) -> set[int]:
    """Those that were added, reworded or removed since the tests were written."""
    artifacts = list(pool)
    tested = max((index for index, artifact in enumerate(artifacts) if artifact.kind == "draft"), default=0)
    old, new = (requirements_of(brief, each) or Requirements() for each in (Pool(artifacts[:tested]), pool))
    return {number for number, _ in old.criteria.items() ^ new.criteria.items()}


def files_of(brief: Brief, pool: Pool) -> dict[str, str]:
    """The code and the tests that the team has so far."""
    drafts = [draft.files for _, draft in pool.holding(Draft) if draft.files]
    design = design_of(brief, pool)
    own = {*brief.delivered, *(design.parts if design else ())}
    given = {name: text for name, text in brief.files.items() if name in own and name not in DOCUMENTS}
    return dict(drafts[-1]) if drafts else given


def standing_files(brief: Brief, pool: Pool, best: Attempt | None) -> dict[str, str]:
    """What the next role works on. A test goes with its criterion's wording, and with a file that it imports."""
    design, stale, path = design_of(brief, pool) or Design(), changed_criteria(brief, pool), suite_of(brief)
    files = best.draft.files if best else files_of(brief, pool)
    files = {name: text for name, text in files.items() if name not in design.deleted}
    if deleted_import({path: files.get(path, "")}, design):
        files[path] = ""
    elif path in files:
        files[path] = suites.without_tests(files[path], lambda name: bool(suites.criteria_of(name) & stale))
    return files


def code_of(files: Mapping[str, str]) -> dict[str, str]:
    return {name: text for name, text in files.items() if not is_test_file(name)}


def suite_of(brief: Brief) -> str:
    """The tester's file. One that the person has sent back is theirs, and so cannot be changed."""
    names = (f"tests/test_acceptance{f'_{number}' if number > 1 else ''}.py" for number in count(1))
    return next(name for name in names if name not in brief.test_files)


def unburdened(turn: "Turn") -> "Turn":
    """For a model call. Its prompt holds none of the project's files but those that the act puts there."""
    request = turn.job.request
    # Until there is a project, a README is the person's account of what they want.
    own = {*files_of(turn.brief, turn.pool), *(DOCUMENTS if REQUIREMENTS in request.files else ())}
    files = {name: text for name, text in request.files.items() if name not in own}
    return replace(turn, job=replace(turn.job, request=request.model_copy(update={"files": files})))
