"""From a coder's reply to a draft: read, mended, named and inspected."""

from collections.abc import Mapping
from functools import partial
from pathlib import PurePosixPath

from tercet_roles.artifacts import Draft
from tercet_roles.brief import Brief
from tercet_roles.debugging.changes import as_a_fix
from tercet_roles.drafts.fences import read_files
from tercet_roles.drafts.inspection import find_flaw, fingerprint
from tercet_roles.drafts.mending import mend
from tercet_roles.drafts.pieces import definitions
from tercet_roles.drafts.pins import with_true_pins
from tercet_roles.files import is_module
from tercet_roles.messages.words import examples_in
from tercet_roles.runs.running import bind
from tercet_tools.languages.catalog import PYTHON

UNNAMED = "unnamed"


def read_draft(brief: Brief, reply: str, *, cut_off: bool, base: Mapping[str, str]) -> tuple[Draft, str]:
    """The draft that a reply makes of `base`, and the reply's remarks."""
    existing = [name for name in (*brief.files, *base) if name in base or not name.endswith(".sql")]  # Not a schema.
    written = read_files(reply, default_name=UNNAMED + brief.suffix_run, cut_off=cut_off, existing=existing)
    if written.unfinished or not written.files:
        return Draft(files={}, cut_off=cut_off), written.prose
    files = {_name(brief, name, written.files, base): text for name, text in written.files.items()}
    files = as_a_fix(brief.case, {name: text for name, text in files.items() if name not in brief.test_files})
    if not files:
        return Draft(files={}), ""
    before = {**brief.files, **as_pasted(brief, files), **base}
    kept = {name: text for name, text in base.items() if name not in brief.test_files}
    mended = with_true_pins(mend(files, wanted=brief.functions, before=before, tables=brief.tables), brief.files)
    return as_draft(brief, {**kept, **mended}), written.prose


def as_draft(brief: Brief, files: Mapping[str, str]) -> Draft:
    own = {name: text for name, text in brief.files.items() if name not in brief.delivered}
    in_tests = [example for name in brief.test_files for example in examples_in(brief.files[name])]
    flaw = find_flaw(files, [*bind(brief, files), *in_tests], before=own, request=brief.text, asked=brief.language)
    return Draft(files=dict(files), fingerprint=fingerprint(files), flaw=flaw)


def as_pasted(brief: Brief, files: Mapping[str, str]) -> dict[str, str]:
    """The code that was pasted, under the name of the draft's one module if that stands in for it."""
    modules = [name for name in files if is_module(name, brief.language)]
    return {modules[0]: brief.pasted} if brief.pasted and not brief.sources and len(modules) == 1 else {}


def _name(brief: Brief, name: str, written: Mapping[str, str], base: Mapping[str, str]) -> str:
    is_code = partial(is_module, language=brief.language if brief.language.runs else PYTHON)
    modules = list(filter(is_code, base))
    if name == UNNAMED + brief.suffix_run:
        return modules[0] if len(modules) == 1 else brief.file_name(written[name])
    if PurePosixPath(name).stem == UNNAMED:
        return str(PurePosixPath(brief.file_name()).with_suffix(PurePosixPath(name).suffix))
    known = {**brief.sources, **{path: base[path] for path in modules}}
    if not is_code(name) or sum(map(is_code, written)) > 1 or name in known:
        return name
    if brief.language.stem and len(known) == 1:  # A query or a pattern has no names by which to know it.
        return next(iter(known))
    # Under a new name the file would be delivered, while the checks went on running the one that it replaces.
    defined = definitions(written[name])
    replaced = (
        path for path, text in known.items() if (definitions(text) - {"main"}) & defined and _is_about(brief, text)
    )
    awaited = brief.awaited_file
    return next(replaced, None) or (awaited if awaited and awaited not in base else name)


def _is_about(brief: Brief, module: str) -> bool:
    return not brief.functions or not definitions(module).isdisjoint(brief.functions)
