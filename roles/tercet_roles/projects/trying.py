"""Runs a delivered project's entry point on arguments that a member types."""

import re
from collections.abc import Mapping

from tercet_roles.handoffs.project import DESIGN
from tercet_roles.projects.documents import read_design
from tercet_roles.projects.structure import module_name
from tercet_tools.sandbox.outcomes import Call

_SETUP = """
def run(*lines):
    import contextlib, runpy, shlex, sys
    code = 0
    for line in lines:
        sys.argv = [{entry!r}, *shlex.split(line)]
        try:
            with contextlib.redirect_stderr(sys.stdout):
                runpy.{runs}({target!r}, run_name="__main__")
        except SystemExit as ended:
            code = ended.code or 0
    return code
"""


def command_call(files: Mapping[str, str], typed: str) -> Call | None:
    """One run for each line, so that the second finds what the first has stored. None unless it takes arguments."""
    design = read_design(files.get(DESIGN, ""))
    code = "".join(files.get(name, "") for name in design.parts) if design else ""
    if not (design and design.command and re.search(r"\b(?:argv|argparse|click|typer)\b", code)):
        return None
    lines = [line.strip().removeprefix(design.command).strip() for line in typed.strip("`").splitlines()]
    runs, target = ("run_module", module_name(design.entry)) if "/" in design.entry else ("run_path", design.entry)
    setup = _SETUP.format(entry=design.entry, runs=runs, target=target)
    return Call(setup=setup, expression=f"run({', '.join(map(repr, filter(None, lines)))})")
