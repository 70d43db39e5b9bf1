"""Takes a draft that is not Python to its language's runner, and says how it was run."""

from collections.abc import Mapping, Sequence

from tercet_roles.brief import Brief
from tercet_roles.files import is_module
from tercet_tools.languages.catalog import PYTHON, Language, language_of_file, language_of_files
from tercet_tools.languages.running import Work, caveat_of, run_language, withheld
from tercet_tools.sandbox.outcomes import Call
from tercet_tools.sandbox.python import Calls
from tercet_tools.sandbox.sandbox import Sandbox

NO_CODE = "none of its files is code that can be run"


def language_run(brief: Brief, files: Mapping[str, str]) -> Language:
    """The language that was asked for, unless the draft is all in another. Python runs wherever that one cannot."""
    asked, found = brief.language, language_of_files(files)
    if asked.runs and (any(map(asked.owns, files)) or (asked is PYTHON and brief.sources and brief.has_checks)):
        return asked
    return found if found and (found is PYTHON or not any(map(asked.owns, files))) else asked


async def run_other(
    sandbox: Sandbox,
    brief: Brief,
    language: Language,
    contents: Mapping[str, bytes],
    modules: Sequence[str],
    calls: Sequence[Call],
) -> Calls:
    # Code that was sent in another encoding is run as its text.
    sent = (
        name for name, data in brief.request.originals.items() if contents.get(name) == data and name in brief.files
    )
    texts = {name: brief.files[name].encode() for name in sent if language_of_file(name)}
    work = Work({**contents, **texts}, modules, calls, brief.tables, "\n".join((*brief.asked_earlier, brief.text)))
    if language.runs and language is not brief.language and calls:
        return withheld(work, f"it is written in {language.title}, which the request did not ask for")
    return withheld(work, NO_CODE) if language.runs and not modules else await run_language(sandbox, language, work)


def language_caveats(brief: Brief, files: Mapping[str, str], *, was_run: bool, has_passed: bool) -> list[str]:
    language = language_run(brief, files)
    code = {name: found for name in files if (found := language_of_file(name))}
    others = [name for name, found in code.items() if not (is_module(name, language) or found is language is PYTHON)]
    lines = [caveat_of(language, files)] if was_run else []
    if has_passed and others:
        lines.append(f"Not run, since the checks cover only the {language.suffix} code: {', '.join(others)}.")
    return list(filter(None, lines))
