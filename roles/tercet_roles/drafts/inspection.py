"""Finds what is wrong with a draft without running it."""

import ast
import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence

from tercet_roles.checks.example import Example
from tercet_roles.drafts.fragments import elisions
from tercet_roles.drafts.lookups import looks_up
from tercet_roles.drafts.pieces import script_functions
from tercet_roles.drafts.queries import pattern_flaw, query_flaw
from tercet_roles.drafts.scripts import with_python_comments
from tercet_roles.drafts.stubs import stubs
from tercet_tools.languages.catalog import PYTHON, Language, language_of_file
from tercet_tools.languages.sketches import sketch
from tercet_tools.languages.trees import tokens
from tercet_tools.syntax import (
    MAX_SOURCE_CHARS,
    Function,
    is_filler,
    last_name,
    parse_expression,
    parse_module,
    syntax_error,
)

_INSPECTORS = {"sql": query_flaw, "regex": pattern_flaw}


def find_flaw(
    files: Mapping[str, str],
    examples: Sequence[Example],
    *,
    before: Mapping[str, str] = {},
    request: str = "",
    asked: Language = PYTHON,
) -> str | None:
    """One sentence on why the draft cannot be right, or None. What `before` already had is not held against it."""
    # With no examples, a page may hold the JavaScript, and a guess at SQL may have been wrong.
    if examples and asked.runs and asked is not PYTHON and not any(map(asked.owns, files)):
        return f"The request asks for {asked.title}, but the draft has no {asked.suffix} file."
    python = {name: text for name, text in files.items() if name.endswith(".py") and len(text) <= MAX_SOURCE_CHARS}
    for name, text in python.items():
        if error := syntax_error(text):
            place = f" on line {error.lineno}" if error.lineno else ""
            return f"{name} does not compile{place}: {error.msg.rstrip('.')}."
    trees = {name: tree for name, text in python.items() if (tree := parse_module(text))}
    for name, text in files.items():
        if (language := language_of_file(name)) and language.grammar and len(text) <= MAX_SOURCE_CHARS:
            trees[name] = sketch(text, language.grammar)
        inspect = _INSPECTORS.get(asked.runner) if language is asked and text != before.get(name) else None
        if inspect and (flaw := inspect(name, text, examples, request)):
            return flaw
    classes = (node for tree in trees.values() for node in ast.walk(tree) if isinstance(node, ast.ClassDef))
    subclassed = {last_name(base) for node in classes for base in node.bases}
    flaws = (
        flaw
        for name, tree in trees.items()
        for flaw in _flaws(name, tree, files[name], before.get(name, ""), examples, subclassed, request)
    )
    return next(flaws, None)


def fingerprint(files: Mapping[str, str]) -> str:
    """Equal for drafts that differ only in comments, docstrings and layout."""
    shapes = [(name, _shape(name, text)) for name, text in sorted(files.items())]
    return hashlib.sha256(ascii(shapes).encode()).hexdigest()


def defined_functions(text: str) -> list[str]:
    """The names of the top-level functions, in order."""
    if (tree := parse_module(text)) is None:
        return script_functions(text)
    return list(dict.fromkeys(node.name for node in tree.body if isinstance(node, Function)))


def _flaws(
    name: str,
    tree: ast.Module,
    text: str,
    original: str,
    examples: Sequence[Example],
    subclassed: set[str],
    request: str,
) -> Iterator[str]:
    if (language := language_of_file(name)) and language.grammar:
        earlier = sketch(original, language.grammar)
        text, original = with_python_comments(text, language), with_python_comments(original, language)
    else:
        earlier = parse_module(original) or ast.Module([], [])
    called = {example.function or "" for example in examples}
    called |= {last_name(parse_expression(example.expression)) for example in examples}
    inherited = stubs(earlier, original, called)
    for stub in stubs(tree, text, called, subclassed, _refusing(examples, request)):
        if stub not in inherited:
            yield f"{stub} in {name} is a stub: its body was not written."
    for comment in sorted(elisions(text) - elisions(original)):
        yield f'{name} leaves out code where it says "{comment[:80]}".'
    unchanged = {ast.dump(node) for node in earlier.body}
    for node in tree.body:
        if not isinstance(node, Function) or ast.dump(node) in unchanged:
            continue
        if looks_up(tree, node.name, examples, request):
            yield f"{node.name} in {name} only looks up the examples' answers instead of working them out."


def _refusing(examples: Sequence[Example], request: str) -> set[str]:
    """The names that should raise NotImplementedError: by an example, or by a sentence that asks for a base class."""
    names = {last_name(parse_expression(one.expression)) for one in examples if one.expected == "NotImplementedError"}
    for sentence in re.split(r"[.!?]\s|\n", request):
        if "NotImplementedError" in sentence and re.search(r"(?i)base class|abstract|interface", sentence):
            names.update(re.findall(r"\w+", sentence))
    return names


def _shape(name: str, text: str) -> str:
    if (language := language_of_file(name)) and language.grammar and len(text) <= MAX_SOURCE_CHARS:
        return " ".join(token for token in tokens(text, language.grammar) if token != ";")
    tree = parse_module(text) if name.endswith(".py") else None
    if tree is None:
        return "\n".join(line.rstrip() for line in text.rstrip().splitlines())
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | Function):
            node.body = [one for one in node.body if not is_filler(one)]
    return ast.dump(tree)
