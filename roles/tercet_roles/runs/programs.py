"""Some drafts are also run as programs: those that read a table, draw, serve or save files."""

import ast
import re
from collections.abc import Mapping
from pathlib import PurePosixPath

from tercet_roles.brief import Brief
from tercet_roles.files import is_test_file
from tercet_roles.result import CheckResult
from tercet_roles.runs.running import modules_of
from tercet_roles.tables import asks_for_a_picture, asks_for_a_tool, has_own_code, tables_named, tables_of
from tercet_tools.sandbox.outcomes import Call, Outcome
from tercet_tools.syntax import parse_module

PROGRAM = Call(collect=True)
RUNS = "the program runs to its end"
PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg", ".pdf", ".html")

_SHOWS = re.compile(r"^[ \t]*(?:from|import) +(?:matplotlib|seaborn|PIL|pygame|flask|discord|requests)\b", re.MULTILINE)
_SAVES = re.compile(
    r"""open\(.{0,200}["'][wxa]b?["']|\.(?:write_text|write_bytes|to_csv|to_excel|save|savetxt|imwrite)\("""
)
_WANTS_ANOTHER_INPUT = ("needs the file", "needs a file", "needs input")


def program_calls(brief: Brief, files: Mapping[str, str]) -> list[Call]:
    code = "\n".join(text for name, text in files.items() if name.endswith(".py"))
    is_checked = asks_for_a_tool(brief) or any(map(is_test_file, files))
    if brief.test_files or not (tables_of(brief) or _SHOWS.search(code) or (_SAVES.search(code) and not is_checked)):
        return []
    main = next((files.get(name, "") for name in modules_of(brief, files) if name.endswith(".py")), "")
    return [PROGRAM] if _does_something(main) or (main and _must_draw(brief)) else []


def program_checks(brief: Brief, outcomes: Mapping[Call, Outcome], files: Mapping[str, str]) -> list[CheckResult]:
    """The check that code makes of that run. For a person's own code, ending without an error shows nothing new."""
    outcome = outcomes.get(PROGRAM)
    if outcome is None or has_own_code(brief):
        return []
    tables, is_tool = tables_of(brief), asks_for_a_tool(brief)
    has_drawn, has_read = any(map(is_picture, outcome.made)), bool(tables and tables_named(brief, files))
    if outcome.status == "withheld":
        if is_tool or not (tables and outcome.problem.startswith(_WANTS_ANOTHER_INPUT)):
            return []
        detail = f"it {outcome.problem}, but it gets only {', '.join(tables)}, in its own folder"
    elif outcome.status != "returned":
        detail = f"it {'raised ' if outcome.status == 'raised' else ''}{outcome.problem}"
    elif _must_draw(brief) and not (has_drawn or outcome.left_out):
        detail = "it ended without saving or showing a picture"
    elif _must_draw(brief) and not has_read and (brief.request.carry_on or tables.keys() & brief.request.attached):
        detail = f"it does not read {' or '.join(tables)}"
    elif has_drawn or (not is_tool and (outcome.made or (has_read and outcome.printed.strip()))):
        detail = ""
    else:
        return []
    return [CheckResult(source="team", name=RUNS, passed=not detail, detail=detail)]


def is_picture(name: str) -> bool:
    return PurePosixPath(name).suffix.lower() in PICTURES


def _must_draw(brief: Brief) -> bool:
    return bool(tables_of(brief)) and asks_for_a_picture(brief) and not asks_for_a_tool(brief)


def _does_something(source: str) -> bool:
    """Whether it is more than definitions. A Flask app is, since `flask run` starts it."""
    tree = parse_module(source)
    for node in tree.body if tree else ():
        match node:
            case ast.Expr(ast.Call()) | ast.If() | ast.For() | ast.While() | ast.With() | ast.Try():
                return True
            case ast.Assign(value=ast.Call(ast.Name("Flask") | ast.Attribute(attr="Flask"))):
                return True
    return False
