"""What a model is shown of a repository and of its tests."""

from collections.abc import Mapping
from dataclasses import dataclass

from tercet_roles.drafts.fences import render_files
from tercet_roles.prompts import Section
from tercet_roles.repositories.codebase import Changes
from tercet_roles.repositories.judging import Dossier, Judged
from tercet_roles.runs.attempts import failed, happened
from tercet_roles.wording import counted, named
from tercet_tools.excerpts import excerpt
from tercet_tools.repositories import views
from tercet_tools.repositories.maps import Find, Map
from tercet_tools.repositories.patches import shown
from tercet_tools.repositories.suite import WHOLE, SuiteRun, was_skipped
from tercet_tools.sandbox.outcomes import Outcome

CHARS_PER_TOKEN = 3
MAX_SHOWN_TOKENS = 6000
MAX_SOURCES, MAX_OUTLINES, MAX_LISTED = 4, 9, 30  # For a model with room. One without gets a third of each.
MIN_SHARE_OF_BEST = 0.4
MAX_PLACES, MAX_OTHER_PLACES = 10, 3  # In the best file, and in each other.
MAX_FAILURES = 3
MAX_FAILURE_CHARS = 1200
MAX_TRACED = 5


@dataclass(frozen=True)
class View:
    sections: list[Section]
    paths: list[str]  # The source files in it, best first.
    test: str  # The test file in it.


def view_of(dossier: Dossier, changes: Changes, context_tokens: int, *, roomy: bool, hints: str = "") -> View:
    """The files are chosen by the request, the tests that show its fault, and `hints` such as a later failure."""
    codebase, scale = dossier.codebase, 1 if roomy else 3
    repository = Map({**codebase.files, **changes})
    clues = [f"{name}\n{outcome.traceback}" for name, outcome in list(dossier.reproduced.items())[:MAX_TRACED]]
    reached = [dossier.before.reached.get(key, ()) for key in list(dossier.reproduced)[:MAX_TRACED]]
    earlier = () if dossier.mended_earlier else dossier.brief.asked_earlier  # Unless that is done.
    finds = repository.choose("\n".join([codebase.said, *earlier]), "\n".join([hints, *changes, *clues]), reached)
    sources = [find for find in finds if not codebase.is_for_tests(find.path)]
    sources = sources or [Find(path) for path in repository.files if repository.symbols[path]]
    chosen = [
        each for each in sources[: -(-MAX_SOURCES // scale)] if each.score >= MIN_SHARE_OF_BEST * sources[0].score
    ]
    tests = _tests(dossier, repository, finds, chosen[0].path if chosen else "")
    room = min(context_tokens // 3, MAX_SHOWN_TOKENS) * CHARS_PER_TOKEN
    parts = [part for find in tests[:1] for part in views.parts(repository, find, room // 5, MAX_OTHER_PLACES)]
    for find in chosen:
        left = room - sum(len(text) for _, text in parts)
        share = left if find is chosen[-1] else left * 2 // 3
        places = MAX_PLACES if find is chosen[0] else MAX_OTHER_PLACES
        parts += views.parts(repository, find, share, places) if share > room // 10 else []
    whole = {label for label, _ in parts}
    mapped = [find.path for find in (*sources, *tests[1:3]) if find.path not in whole][: MAX_OUTLINES // scale]
    outlines = [views.outline(path, repository.symbols[path], views.MAX_OUTLINED_NAMES // scale) for path in mapped]
    size = counted(len(repository.files.keys() | codebase.originals.keys()), "file")
    sections = [
        Section(
            f"The top of the repository, which has {size}", views.listing(repository.files, "", MAX_LISTED // scale)
        ),
        Section("Files that may matter, with their definitions and lines", "\n".join(outlines), bulk=True),
        *(Section("", _fenced(label, text), bulk=True) for label, text in parts),
    ]
    return View(sections, [find.path for find in chosen], tests[0].path if tests else "")


def _tests(dossier: Dossier, repository: Map, finds: list[Find], source: str) -> list[Find]:
    """First a file that shows the fault, else the one that is named after the source: it shows how to import that."""
    found = {find.path: find for find in finds if dossier.codebase.is_for_tests(find.path)}
    failing = {key.partition("::")[0] for key in dossier.reproduced}
    namesakes = [path for path in dossier.codebase.test_files if path.endswith(f"test_{source.rpartition('/')[2]}")]
    paths = [path for path in dict.fromkeys([*found, *namesakes]) if repository.symbols[path]]
    paths.sort(key=lambda path: (path not in failing, path not in namesakes, path.endswith("conftest.py")))
    return [found.get(path) or Find(path) for path in paths]


def baseline_sections(dossier: Dossier) -> list[Section]:
    others = [key for key in dossier.before.failed if key not in dossier.targets]
    aside = f"These fail too, but seem unrelated, so leave them: {named(others)}." if others else ""
    if others and not dossier.reproduced:
        old = failures({key: dossier.before.problems[key] for key in others})
        aside = f"Mend these only if they are what the request is about.\n{old}"
    lines = [tally(dossier.before), failures(dossier.reproduced), aside]
    return [Section("The repository's tests, before any change", "\n".join(filter(None, lines)))]


def draft_sections(dossier: Dossier, judged: Judged, heading: str) -> list[Section]:
    diff = shown(dossier.codebase.files, judged.draft.files)
    return [Section(heading, f"```diff\n{diff}\n```"), Section("When that was run", report(judged))]


def report(judged: Judged) -> str:
    wrong = {
        f"{check.name}{' (it passed before the change)' * (check.name in judged.broken)}": Outcome(
            status="raised", problem=check.detail, traceback=judged.tracebacks.get(check.name, "")
        )
        for check in failed([*judged.persons, *judged.teams])
    }
    return judged.draft.flaw or failures(wrong)


def failures(outcomes: Mapping[str, Outcome]) -> str:
    """The cases of one test count once, so that other tests get their turn."""
    first = {name.partition("[")[0]: name for name in reversed(list(outcomes))}
    told = [name for name in outcomes if name in first.values()][:MAX_FAILURES]
    lines = [f"`{name}` fails: {_how(outcomes[name])}" for name in told]
    rest = [name for name in outcomes if name not in told]
    return "\n".join([*lines, *([f"Also failing: {named(rest)}."] if rest else [])])


def tally(run: SuiteRun) -> str:
    if (whole := run.problems.get(WHOLE)) and not was_skipped(whole) and not run.passed:
        return f"they could not be started: {whole.problem}."
    skipped = sum(was_skipped(outcome) for key, outcome in run.problems.items() if key != WHOLE)
    unrun = sum(outcome.status == "withheld" and not was_skipped(outcome) for outcome in run.problems.values())
    counts = {"passed": len(run.passed), "failed": len(run.failed), "skipped": skipped}
    counts["could not be run"] = unrun + len(run.unreached)
    told = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
    return f"{told}." if told else "no Python tests were found."


def _how(outcome: Outcome) -> str:
    if outcome.status == "returned":
        return f"it {happened(outcome)}"
    told = outcome.traceback if outcome.problem[:80] in outcome.traceback else f"{outcome.traceback}{outcome.problem}"
    return ("\n" if "\n" in told else "") + excerpt(told, MAX_FAILURE_CHARS)


def _fenced(label: str, text: str) -> str:
    path = label.partition(", lines ")[0]
    return render_files({path: text}).replace(path, label, 1)
