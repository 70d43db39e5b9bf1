"""Finds the code that a learner sent last. Each new attempt replaces the one before, however little has changed."""

from collections.abc import Mapping
from functools import reduce

from tercet_roles.artifacts import Pool, Words
from tercet_roles.brief import Brief
from tercet_roles.debugging.pastes import PROGRAMS, Paste, pastes_in
from tercet_roles.debugging.reading import MAX_MESSAGE_CHARS
from tercet_roles.drafts.pieces import combined, definitions
from tercet_roles.files import LONG_PASTE, is_other_test, is_test_file
from tercet_roles.handoffs.case import Case


def latest_attempt(brief: Brief, pool: Pool) -> tuple[Case, bool]:
    """The code, and whether the last message held only some lines of it, which cannot be run alone."""
    request = brief.request
    before = request.earlier.case if request.earlier else None
    files = dict(before.files) if before else _programs(request.files)
    messages = [(f"{request.quoted}\n{request.text}", request.attached)]
    messages += [(each.text, words.files) for each, words in pool.holding(Words) if each.kind == "steer"]
    pasted: dict[str, str] = {}
    for text, attached in messages:
        files |= _programs(attached)
        said = f"{attached.get(LONG_PASTE, '')}\n{text}"[:MAX_MESSAGE_CHARS].replace("\r\n", "\n")
        pastes = [] if _programs(attached) else [each for each in pastes_in(said) if not _is_quoted(each, files)]
        named: dict[str, list[Paste]] = {}
        for paste in pastes:
            named.setdefault(_name(paste, files, brief), []).append(paste)
        is_part = False
        for name, parts in named.items():
            blocks = [part.code for part in parts]
            code, old = reduce(combined, blocks) if name.endswith(".py") else max(blocks, key=len), files.get(name, "")
            if not definitions(code) and (definitions(old) or 2 * code.count("\n") < old.count("\n")):
                is_part = True
            else:
                files[name] = code
                pasted = {passage: path for passage, path in pasted.items() if path != name}
                pasted |= {part.passage: name for part in parts}
    return Case(files=files, pasted=pasted), is_part


def _programs(files: Mapping[str, str]) -> dict[str, str]:
    code = {name: text for name, text in files.items() if name.endswith(PROGRAMS)}
    return {name: text for name, text in code.items() if not (is_test_file(name) or is_other_test(name))}


def _is_quoted(paste: Paste, files: Mapping[str, str]) -> bool:
    """Lines that they ask about. With a definition, it is the program again, perhaps without its last line."""
    return not definitions(paste.code) and any(paste.code.strip() in text for text in files.values())


def _name(paste: Paste, files: Mapping[str, str], brief: Brief) -> str:
    alike = [name for name in files if name.endswith(paste.suffix)]
    alike.sort(key=lambda name: definitions(files[name]).isdisjoint(definitions(paste.code)))
    awaited = brief.awaited_file if paste.suffix == ".py" else None
    return paste.name or awaited or next(iter(alike), f"main{paste.suffix}")
