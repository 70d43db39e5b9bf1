"""How a job on existing code ended, in plain words, and the patch that it hands over."""

from tercet_roles.artifacts import Pool
from tercet_roles.brief import Brief
from tercet_roles.files import is_test_file
from tercet_roles.repositories.codebase import Codebase
from tercet_roles.repositories.judging import Dossier, Judged
from tercet_roles.result import CheckResult, Result, Verdict
from tercet_roles.runs.attempts import failed
from tercet_roles.wording import NO_ANSWER, PREDATES_STEER, answer_caveats, counted, named
from tercet_tools import keys
from tercet_tools.repositories.patches import PATCH, patch, shown
from tercet_tools.repositories.suite import WHOLE, was_skipped
from tercet_tools.repositories.symbols import is_code
from tercet_tools.uploads.python import runs_as_sent

MAX_NAMED = 2  # Discord cuts a longer sentence.
NO_CHANGE = "Nothing is delivered: the team made no change that could be applied."


def for_repository(brief: Brief, pool: Pool, set_aside: list[CheckResult]) -> Result:
    """Its text is still as the model wrote it."""
    dossier = Dossier(brief, pool)
    best, answer = dossier.best, pool.split("steer")[-1].last("answer")
    if answer and answer.text and not (best and best.artifact.kind == "draft"):
        return Result(verdict="answered", text=answer.text, caveats=answer_caveats(answer.text))
    if best is None:
        if not dossier.drafts:
            return Result(verdict="error", headline=NO_ANSWER)
        checks = [CheckResult(source="person", name=name, passed=False) for name in dossier.reproduced]
        return Result(verdict="failed", headline=NO_CHANGE, text=dossier.drafts[-1].artifact.text, checks=tuple(checks))
    its_tests = set(brief.unread) - set(dossier.brief.unread)
    best.persons += [check for check in set_aside if check.name not in its_tests]
    result = Result(
        verdict=best.verdict,
        headline=_headline(best.verdict, best, dossier),
        caveats=tuple(_caveats(best, dossier)),
        text=answer.text if answer else best.artifact.text,
        files=best.draft.files,
        checks=(*best.persons, *best.teams),
        failed_as_supplied=tuple(sorted({*dossier.mended_earlier, *best.mended})),
    )
    return _patched(result, dossier.codebase)


def with_patch(result: Result, brief: Brief) -> Result:
    """For other teams: a person's file is saved as it was sent, and comes with a patch if it is one of several."""
    theirs = [path for path in brief.files if is_code(path) and not is_test_file(path) and path not in brief.delivered]
    is_patched = bool(brief.request.repository or theirs[1:]) and not result.files.keys().isdisjoint(theirs)
    if is_patched and brief.delivered:
        result = result.model_copy(update={"caveats": (*result.caveats, "Apply the earlier changes before the patch.")})
    try:
        return (_patched if is_patched else _saved)(result, Codebase(brief))
    except UnicodeEncodeError:
        lost = f"A file's encoding cannot hold its new text, so it is in UTF-8{', and there is no patch' * is_patched}."
        return result.model_copy(update={"caveats": (*result.caveats, lost)})


def _saved(result: Result, codebase: Codebase) -> Result:
    saved = {path: codebase.saved(path, text) for path, text in result.files.items() if is_code(path)}
    made = {
        path: content
        for path, content in saved.items()
        if content != result.files[path].encode() and runs_as_sent(path, content, result.files[path])
    }
    return result.model_copy(update={"made": made | result.made})


def _patched(result: Result, codebase: Codebase) -> Result:
    saved = {path: codebase.saved(path, text) for path, text in result.files.items()}
    sent = {path: codebase.files[path].encode() for path in saved if path in codebase.files} | codebase.originals
    if not (changes := patch(sent, saved, unknown=keys.MASK.encode())):
        return result
    made = {path: content for path, content in saved.items() if content != result.files[path].encode()}
    masked = [path for path, text in result.files.items() if keys.MASK in text]
    caveats = [f"A key in {named(masked, MAX_NAMED)} is masked, so apply the patch instead of copying the file."]
    return result.model_copy(
        update={
            "made": {**result.made, **made, PATCH: changes},
            "diff": shown(codebase.files, result.files),
            "caveats": (*result.caveats, *caveats * bool(masked)),
        }
    )


def _headline(verdict: Verdict, best: Judged, dossier: Dossier) -> str:
    failures, passing = failed(best.persons), sum(check.passed is True for check in best.persons)
    noun = "check" if dossier.brief.examples else "test"
    count = len(best.persons) + len(best.unrelated)
    yours = f"your {noun}" if count == 1 else f"your {count:,} {noun}s"
    mended = f"{_some(best.mended)} failed before the change, and now {'pass' if best.mended[1:] else 'passes'}."
    still = f"{passing:,} of your {noun}s {'pass' if passing > 1 else 'passes'}, as before." if passing else ""
    own = sum(check.passed is True for check in best.teams)
    if best.draft.flaw:
        return f"The best draft is not usable. {best.draft.flaw}"
    if failures:
        share = "" if count == 1 else f"{len(failures) + len(best.unrelated):,} of "
        broke = f" The change broke {len(best.broken):,}." if best.broken else ""
        return f"Fails {share}{yours}.{broke} {mended if best.mended else ''}".strip()
    if verdict == "failed" and best.changes_code:
        return "Not mended. The test that the team wrote to show the fault still fails."
    if verdict == "failed":
        return "Not mended. The patch only adds a test, which fails on the code as it is."
    if verdict == "passed":
        return f"Passes {f'{passing:,} of ' * (passing < count)}{yours}. {mended}"
    if verdict == "self_tested":
        without = f", which {'fail' if best.teams[1:] else 'fails'} without the change" * best.changes_code
        share = f"{own} of " * (own < len(best.teams))
        return f"Passes {share}{counted(len(best.teams), 'test')} that the team wrote itself{without}. {still}".strip()
    why = _why_untested(best).rstrip(".")
    return f"Not fully tested: {why}. {mended}" if best.mended else f"Not tested: {why}. {still}".strip()


def _some(names: list[str]) -> str:
    return f"`{names[0]}`" if len(names) == 1 else f"{len(names):,} of them"


def _why_untested(best: Judged) -> str:
    if best.tested is None:
        return "it was not run"
    whole = best.tested.theirs.problems.get(WHOLE)
    if whole and not was_skipped(whole):
        return f"the test suite {whole.problem}" if whole.problem.startswith(("needs", "could")) else whole.problem
    if unrun := next((check for check in (*best.persons, *best.teams) if check.passed is None), None):
        return f"`{unrun.name}` could not be run ({unrun.detail})"
    if not any(path.endswith(".py") for path in best.draft.files) and any(map(is_code, best.draft.files)):
        return "only a repository's Python tests can be run here"
    return "no test shows what the change does"


def _caveats(best: Judged, dossier: Dossier) -> list[str]:
    lines = []
    if best.unrelated:
        seem = "seem" if best.unrelated[1:] else "seems"
        lines.append(f"Failed before the change too, and {seem} unrelated: {named(best.unrelated, MAX_NAMED)}.")
    if best.skipped:
        lines.append(f"Skipped by pytest, and left out: {named(best.skipped, MAX_NAMED)}.")
    if data := dossier.codebase.named_in_tests(best.draft.files):
        lines.append(f"The patch changes {named(data, MAX_NAMED)}, which a test names.")
    others = [path for path in best.draft.files if is_code(path) and not path.endswith(".py")]
    if others and best.verdict in ("passed", "self_tested") and not dossier.brief.examples:
        lines.append(f"Only Python tests were run, and they may not reach {named(others, MAX_NAMED)}.")
    if not best.changes_code and best.verdict == "untested" and not dossier.codebase.start:
        lines.append("No source file was changed.")
    if best.verdict == "self_tested":
        lines.append("The team's tests can be wrong. They are in the patch, for you to read.")
    if dossier.codebase.start:
        is_same = best.draft.files == dossier.codebase.start
        lines.append("Nothing more was changed." if is_same else "The patch holds the earlier changes too.")
    if best.artifact not in dossier.pool.split("steer")[-1]:
        lines.append(PREDATES_STEER)
    return lines
