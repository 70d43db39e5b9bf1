"""How a reply should start. Begun with the fence and the signature, a small model writes code instead of chat."""

import ast
import re
from collections.abc import Mapping
from itertools import accumulate

from tercet_roles.brief import Brief
from tercet_roles.checks.example import Example
from tercet_roles.drafts.scripts import signatures_in
from tercet_roles.drafts.stubs import stubs
from tercet_roles.files import is_module
from tercet_tools.languages.catalog import PYTHON, language_of_file
from tercet_tools.languages.running import MATCHES
from tercet_tools.syntax import module_of, parse_module

FENCE_END = "\n```"
MAX_GIVEN_CHARS = 300

_MORE_THAN_A_FUNCTION = re.compile(r"\b(script|program|cli|command|main|argv|demo\w*|usage|tests?)\b", re.IGNORECASE)
_DOCSTRING = r"""(?:\n[ \t]+(?P<quotes>\"{3}|'{3})(?s:(?!```).){0,2000}?(?P=quotes))?"""
_ASYNC = re.compile(r"\b(?:async|await|promise)", re.IGNORECASE)
_FOR_JAVASCRIPT = re.compile(r"\b(?:javascript|typescript|js)\b", re.IGNORECASE)


def opening(brief: Brief) -> str:
    language = brief.language
    if not language.runs or len(brief.sources) > 1:
        return ""
    fence = f"```{language.fence}\n"
    if language.runner == "regex":
        return fence + "/" * bool(_FOR_JAVASCRIPT.search(brief.text))
    if len(brief.functions) != 1 or not language.function:
        return fence
    name = brief.functions[0]
    if language is not PYTHON:  # Only Python's fragments are merged into a file, so here the model starts from its top.
        is_plain = name[0].islower() and not brief.supplied and not _ASYNC.search(brief.text)
        return fence + language.function.format(name=name) * is_plain
    if header := _given_header(brief):
        return fence + header
    if name[0].isupper():  # It may be a class.
        return fence
    return fence + language.function.format(name=name)  # Without the bracket, `slug` is continued as `slugify`.


def terse_opening(brief: Brief, earlier: Mapping[str, str]) -> str:
    """Leaves room for one expression. A small model then finds other solutions than its usual, in half the tokens.

    The signature may come from an `earlier` draft. Empty if there is none, or there is code to keep.
    """
    if brief.language is not PYTHON or len(brief.functions) != 1 or brief.case or brief.sources:
        return ""
    name, tree = brief.functions[0], parse_module(brief.pasted)
    if brief.pasted and not (tree and name in stubs(tree, brief.pasted, called=[name])):
        return ""
    header = _given_header(brief) or _header(name, "\n".join(earlier.values()))
    return header and f"```{PYTHON.fence}\n{header} return"


def _given_header(brief: Brief) -> str:
    """With the person's docstring, which the model would else copy out for each draft."""
    given = "\n".join((*brief.sources.values(), brief.request.quoted, brief.text))
    return _header(brief.functions[0], given, _DOCSTRING)


def _header(name: str, code: str, below: str = "") -> str:
    found = re.search(rf"^def {re.escape(name)}\(.*:[ \t]*${below}", code, re.MULTILINE)
    # Tokenizers join a line break to the indent after it, and the last space to the next word. So a bare line break
    # would tell the model that the function has ended.
    return f"{found[0]}\n   " if found else ""


def endings(brief: Brief) -> list[str]:
    """Where to hang up on a reply that began with the opening. A demonstration would be mended away in any case."""
    starts = [f"\n{start}" for start in brief.language.demonstrations]
    is_theirs = brief.sources or any(start in brief.pasted for start in starts)
    is_wanted = is_theirs or not brief.functions or _MORE_THAN_A_FUNCTION.search(brief.text)
    return [FENCE_END, *(() if is_wanted else starts)]


def assertion(brief: Brief, function: str) -> tuple[str, str]:
    """The form of a check that the critic writes, and how a small model's list of them is begun.

    The list starts with the person's examples, or the model would copy them out and add nothing. It breaks off before
    the bracket, which tokenizers join to a quote or a `[` after it.
    """
    language = brief.language if brief.language.assertion else PYTHON
    form = language.assertion.format(name=function)
    is_python = brief.language is PYTHON
    lines = [f"assert {each.name}\n" for each in brief.examples if is_python and _is_plain(each, function)]
    given = [line for line, size in zip(lines, accumulate(map(len, lines)), strict=True) if size <= MAX_GIVEN_CHARS]
    return form, f"```{(language if language.grammar else PYTHON).fence}\n{''.join(given)}{form.partition('(...')[0]}"


def _is_plain(example: Example, function: str) -> bool:
    return example.function == function and example.relation == "==" and not example.setup


def signatures(files: Mapping[str, str]) -> str:
    """The public functions of a draft, without their bodies."""
    lines = []
    for name, text in files.items():
        language = language_of_file(name)
        if language is None or not is_module(name, language):
            continue
        if language is PYTHON:
            lines += _python_signatures(text)
        elif language.grammar and not any(map(PYTHON.owns, files)):
            lines += signatures_in(text, language)
        elif language.runner == "regex":
            lines.append(f"def {MATCHES}(text)  # True if the regular expression is found in the text")
    return "\n".join(lines)


def _python_signatures(text: str) -> list[str]:
    try:
        nodes = module_of(text).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []
    functions = (node for node in nodes if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef))
    public = (node for node in functions if node.name[0] != "_" and node.name != "main")
    return [f"def {node.name}({ast.unparse(node.args)})" for node in public]
