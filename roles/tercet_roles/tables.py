"""The person's tables, as a prompt shows them."""

import ast
import re
from collections.abc import Mapping
from pathlib import PurePosixPath

from tercet_roles.brief import Brief
from tercet_tools.syntax import parse_module
from tercet_tools.tables.reading import Table, is_table, tables_in

MAX_DESCRIBED = 5
MAX_READ_CHARS = 4000

ONLY_BY_SCRIPT = (
    "Only these first rows are shown, so any chart or figure from the data needs a script. The script is run beside "
    "the file, with no arguments and no screen. What it prints and the files that it saves go to the person. "
    "Save a chart as a PNG."
)

_PICTURE = re.compile(
    r"(\b(?:no|not|without|don'?t|instead of)(?: \w+){0,2} )?"
    r"\b((?:scatter|box|bar|line|pie)?(?:plot|chart|graph)|histogram|heat ?map|diagram|visuali[sz](?:e|ation)|draw)"
    r"(?:s|t?ing|t?ed)?\b(?!(?: \w+)? (?:conclusion|sample|at random))",
    re.IGNORECASE,
)
_REUSABLE = re.compile(
    r"\b(?:an? (?:\w+ )?(?:function|class|method|decorator)(?! of)|cli|command[- ]line|arguments?)\b|\bfunction \w+\(",
    re.IGNORECASE,
)


def tables_of(brief: Brief) -> dict[str, tuple[Table, ...]]:
    names = [name for name in brief.files if is_table(name) and name not in brief.delivered][:MAX_DESCRIBED]
    found = {name: tables_in(name, brief.files[name], brief.request.originals.get(name)) for name in names}
    return {name: tables for name, tables in found.items() if tables}


def described(brief: Brief) -> dict[str, str]:
    """What stands in a prompt for each table."""
    texts = {name: "\n\n".join(table.description for table in tables) for name, tables in tables_of(brief).items()}
    if texts and not has_own_code(brief) and not asks_for_a_tool(brief):
        texts[list(texts)[-1]] += f"\n{ONLY_BY_SCRIPT}"
    return texts


def is_about_a_table(brief: Brief) -> bool:
    """Whatever is asked about a table that comes alone, only code can answer it."""
    return any(map(is_table, brief.request.attached)) and not has_own_code(brief)


def asks_for_a_picture(brief: Brief) -> bool:
    """A word that heads a column, as `plot` does in a table of films, means that column."""
    tables = (table for each in tables_of(brief).values() for table in each)
    heads = " ".join(table.description.rpartition("Columns:")[2] for table in tables)
    wanted = (found for found in _PICTURE.finditer(_asked(brief)) if not found[1])
    return any(found.start() == 0 or repr(found[2].lower()) not in heads.lower() for found in wanted)


def asks_for_a_tool(brief: Brief) -> bool:
    """Code for any input, such as a function or a project. A table beside it is only a sample."""
    return brief.has_checks or brief.is_project or bool(_REUSABLE.search(_asked(brief)))


def tables_named(brief: Brief, files: Mapping[str, str]) -> list[str]:
    """The person's tables that a string in the code names, whole or as `*.csv`. A comment reads no file."""
    trees = filter(None, (parse_module(text) for name, text in files.items() if name.endswith(".py")))
    strings = {str(node.value) for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Constant)}
    ends = {text.rpartition("/")[2].lstrip("*") for text in strings}
    paths = {name: PurePosixPath(name) for name in brief.files if is_table(name) and name not in brief.delivered}
    return [name for name, path in paths.items() if ends & {path.name, path.suffix}]


def has_own_code(brief: Brief) -> bool:
    return bool(brief.pasted or brief.sources.keys() - brief.delivered.keys())


def _asked(brief: Brief) -> str:
    """A job that carries on has no words of its own."""
    return (brief.text or "".join(brief.asked_earlier[-1:]))[:MAX_READ_CHARS]
