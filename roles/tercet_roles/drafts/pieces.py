"""Tells a program from a demonstration, and puts the Python blocks of one file together."""

import ast
import re
import textwrap
from functools import lru_cache
from pathlib import PurePosixPath

from tercet_roles.drafts.fragments import has_elision, merged
from tercet_tools.syntax import bound_names, names_in, parse_module

MAX_TRIMMED_PARAGRAPHS = 20

MAX_CACHED_TEXTS = 256  # A job asks about the same files at every step.

_DEFINITION = re.compile(r"^(?:async def|def|class) (\w+) ?[(:\[]", re.M)
_SCRIPT_FUNCTION = re.compile(
    r"^(?:export (?:default )?)?(?:(?:async |local )?function\*? ?(?:\w+\.)?(\w+) ?[(<]"
    r"|(?:const |let |var |local |(?:module\.)?\w+\.)?(\w+)(?:: [^\n]{1,80}?)? = (?:async )?"
    r"(?:function\b|(?:<[^\n]{1,80}>)?(?:\([^\n]{0,200}\)|\w+)(?:: [^=\n]{1,80})? ?=>))",
    re.M,
)
_SCRIPT_CLASS = re.compile(r"^(?:(?:export |default |abstract )*class (\w+)[^\n]{0,80}\{|function (\w+)[.:])", re.M)
_CODE_START = re.compile(r"^(?:(?:async def|def) \w+\(|class \w+[(:]|import \w|from [\w.]+ import |@\w|#!)", re.M)
_ENTRY_POINT = re.compile(r"^(?:if __name__\b|main\(\)|asyncio\.run\(|\w+\.(?:run|mainloop)\()", re.M)


@lru_cache(maxsize=MAX_CACHED_TEXTS)
def definitions(text: str) -> frozenset[str]:
    """By pattern, as the text may be cut off or need mending."""
    text = textwrap.dedent(text)
    return frozenset(_DEFINITION.findall(text) or [*script_functions(text), *map("".join, _SCRIPT_CLASS.findall(text))])


def script_functions(text: str) -> list[str]:
    """The top-level functions of JavaScript, TypeScript or Lua, in order."""
    return list(dict.fromkeys(map("".join, _SCRIPT_FUNCTION.findall(text))))


def is_python(text: str) -> bool:
    """Whether a block with no language is code, and not output that happens to parse."""
    tree = parse_module(textwrap.dedent(text))
    if tree is None:
        return bool(_DEFINITION.search(textwrap.dedent(text)))
    return any(
        isinstance(node.value, ast.Call) if isinstance(node, ast.Expr) else not isinstance(node, ast.AnnAssign)
        for node in tree.body
    )


def bare_code(reply: str) -> tuple[str, str]:
    """The code and the prose of a reply that has no fence."""
    if parse_module(reply):
        return (reply.strip("\n") + "\n", "") if is_python(reply) else ("", reply)
    start = _CODE_START.search(reply)
    if start is None:
        return "", reply
    before, rest = reply[: start.start()], reply[start.start() :]
    breaks = [found.start() for found in re.finditer(r"\n(?=[A-Z*][\w*']*[ ,:] ?[^=\n])", rest)]
    for end in [len(rest), *breaks[:MAX_TRIMMED_PARAGRAPHS]]:
        if parse_module(rest[:end]):
            return rest[:end].rstrip() + "\n", f"{before.strip()}\n\n{rest[end:].strip()}".strip()
    return (rest.rstrip() + "\n", before.strip()) if _DEFINITION.search(rest) else ("", reply)


def is_demonstration(text: str, name: str, file: str) -> bool:
    """Whether `text` only uses or tests `file`, which is called `name`."""
    module = re.escape(PurePosixPath(name).stem)
    if text.lstrip().startswith(">>>") or re.search(rf"^(?:from|import) (?:\w+\.)*{module}\b", text, re.M):
        return True
    if defined := definitions(text):
        tests = all(one.lower().startswith(("test", "demo", "example")) for one in defined)
        return tests and not defined & definitions(file) and not PurePosixPath(name).name.startswith("test")
    return bool(definitions(file)) and not _ENTRY_POINT.search(text) and not _supplies(text, file)


def combined(earlier: str, later: str) -> str:
    """One file from two blocks: the later version if it is whole, else both."""
    old, new = definitions(earlier), definitions(later)
    if old & new and (has_elision(later) or (parse_module(earlier) and not parse_module(later))):
        return earlier
    if _supplies(earlier, later) and not old & new:
        return _joined(earlier, later)
    if _supplies(later, earlier) and not new:
        return _joined(later, earlier)
    if old <= new and not _supplies(earlier, later):
        return later if new or len(later) >= len(earlier) else earlier
    if later.strip() in earlier or (not new and _ENTRY_POINT.search(earlier)):
        return earlier
    return (merged(earlier, later) if old & new else None) or _joined(earlier, later)


def _supplies(provider: str, user: str) -> bool:
    """Whether `user` needs a name that only `provider` defines."""
    given, using = parse_module(provider), parse_module(user)
    if given is None or using is None:
        return False
    scopes = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
    top = {name for node in given.body for name in ({node.name} if isinstance(node, scopes) else bound_names(node))}
    return bool(top & (names_in(using) - bound_names(using)))


def _joined(first: str, second: str) -> str:
    return first.rstrip() + "\n\n\n" + second.lstrip("\n")
