"""Reads whole files from a model's reply, and writes them out for a prompt."""

import re
from collections.abc import Collection, Mapping
from pathlib import PurePosixPath

from tercet_roles.checks.reading.queries import is_data
from tercet_roles.drafts.blocks import MAX_BLOCKS, Block, split_blocks
from tercet_roles.drafts.fragments import has_elision
from tercet_roles.drafts.naming import EXTENSIONS, given_name, language
from tercet_roles.drafts.pieces import bare_code, combined, definitions, is_demonstration, is_python
from tercet_tools.languages.catalog import LANGUAGES
from tercet_tools.syntax import parse_module
from tercet_tools.values import Value

MAX_REPLY_CHARS = 1_000_000
MAX_FILE_CHARS = 200_000
MAX_FILES = 50
MAX_REREADS = 40  # Of the reply's length. Each further block of a file is compared with all of that file.

_DATA = (
    ".json",
    ".yaml",
    ".toml",
    ".csv",
    ".xml",
    ".ini",
    ".md",
)  # Beside code, an unnamed block of these is a sample.
_REGEX = LANGUAGES["regex"]
_SHOWS_OUTPUT = re.compile(r"\b(?:outputs?|prints|results?)\W*$", re.I)
_SHELL_SCRIPT = re.compile(r"\A#!|^[ \t]*+(?:done|fi|esac)$", re.M)


class Written(Value):
    files: dict[str, str]
    prose: str = ""
    unfinished: tuple[str, ...] = ()  # Cut off or over a limit, and so not in `files`.


def read_files(reply: str, *, default_name: str, cut_off: bool = False, existing: Collection[str] = ()) -> Written:
    cut_off = cut_off or len(reply) > MAX_REPLY_CHARS
    blocks, prose = _blocks(reply[:MAX_REPLY_CHARS].encode(errors="replace").decode().replace("\r\n", "\n"), cut_off)
    names = [given_name(block, existing) for block in blocks]
    files: dict[str, str] = {}
    unfinished: list[str] = []
    room_chars = MAX_REREADS * min(len(reply), MAX_REPLY_CHARS)
    for block, given in zip(blocks, names, strict=True):
        name = given or _inferred_name(block, default_name, existing, files)
        if name is None or (not given and _belongs_elsewhere(block, name, blocks, names)):
            continue
        room_chars -= len(files.get(name, ""))
        if room_chars < 0:
            unfinished.append(name)
            break
        if name in files and name.endswith(".py") and is_demonstration(block.text, name, files[name]):
            continue
        if (cut_off and not block.closed) or len(block.text) > MAX_FILE_CHARS:
            # A repeat that was cut off leaves the whole version; a further part that was cut off does not.
            if name not in files or not (given or _repeats(block.text, files[name])):
                unfinished.append(name)
        else:
            files[name] = _next_version(name, files[name], block.text) if name in files else block.text
    unfinished += [name for index, name in enumerate(files) if index >= MAX_FILES or _is_inside_a_file(name, files)]
    unfinished += [name for name, text in files.items() if len(text) > MAX_FILE_CHARS]
    whole = {name: text for name, text in files.items() if name not in unfinished}
    return Written(files=whole, prose=prose, unfinished=tuple(dict.fromkeys(unfinished))[:MAX_BLOCKS])


def render_files(files: Mapping[str, str]) -> str:
    return "\n\n".join(_rendered(name, text) for name, text in files.items())


def _rendered(name: str, text: str) -> str:
    longest = max(map(len, re.findall("`+", text)), default=0)
    open_string = text.count('"""') % 2 or text.count("'''") % 2  # It would hide a short closing fence.
    fence = "`" * max(longest + 1, 4 if open_string else 3)
    stated = next((word for word, suffix in EXTENSIONS.items() if name.endswith(suffix)), "")
    ending = "\n" if text and not text.endswith("\n") else ""
    return f"File: {name}\n{fence}{stated}\n{text}{ending}{fence}"


def _blocks(reply: str, cut_off: bool) -> tuple[list[Block], str]:
    blocks, after = split_blocks(reply, cut_off=cut_off)
    if blocks and not blocks[0].info and definitions(blocks[0].lead) and parse_module(blocks[0].lead):
        blocks, after = split_blocks(f"```python\n{reply}", cut_off=cut_off)  # The prompt held the opening fence.
    if blocks:
        return blocks, "\n\n".join(filter(None, [*(block.lead for block in blocks), after]))
    if re.match(r"\s*<!doctype html", reply, re.I):
        return [Block("", "html", reply.strip() + "\n", closed=False)], ""
    code, prose = bare_code(reply)
    finished = bool(code) and not reply.rstrip().endswith(code.rstrip())
    return [Block(reply.partition(code.strip())[0], "python", code, finished)] if code else [], prose.strip()


def _inferred_name(block: Block, default_name: str, existing: Collection[str], files: dict[str, str]) -> str | None:
    """The file that an unnamed block is, or None for a command, a session or some output."""
    default = PurePosixPath(default_name)
    suffix = EXTENSIONS.get(language(block))
    if not language(block):
        suffix = ".py" if is_python(block.text) and default.suffix == ".py" else None
        if default.suffix != ".py" and not files:
            suffix = default.suffix
    if ".regex" in (suffix, default.suffix) and language(block) in ("", "text", "txt", "plaintext", *_REGEX.fences):
        suffix = ".regex" if default.suffix == ".regex" and default_name not in files else None
    if suffix is None or not block.text.strip() or block.text.lstrip().startswith((">>>", "$ ")):
        return None
    if files and _SHOWS_OUTPUT.search(block.lead[-40:]) and not definitions(block.text):
        return None
    defined = definitions(block.text) - {"main"} if suffix == ".py" else set()
    if same := [name for name, text in files.items() if name.endswith(".py") and defined & definitions(text)]:
        return same[0]
    if suffix == ".sh" and not _SHELL_SCRIPT.search(block.text) and (files or default.suffix != ".sh"):
        return None
    if suffix == default.suffix:
        return default_name
    known = [name for name in existing if name.endswith(suffix)]
    return known[0] if len(known) == 1 else default_name.removesuffix(default.suffix) + suffix


def _belongs_elsewhere(block: Block, name: str, blocks: list[Block], names: list[str | None]) -> bool:
    """Whether an unnamed block only illustrates the reply's other blocks."""
    if name.endswith(_DATA):
        code = (EXTENSIONS.get(language(other), _DATA[0]) not in (*_DATA, ".sh") for other in blocks)
        return any(names) or any(code)
    suffix = PurePosixPath(name).suffix
    named = [
        (given, other.text) for given, other in zip(names, blocks, strict=True) if given and given.endswith(suffix)
    ]
    if not name.endswith((".py", ".js", ".ts", ".lua")) or not named:
        return False
    return not definitions(block.text) or any(is_demonstration(block.text, given, text) for given, text in named)


def _repeats(text: str, file: str) -> bool:
    return bool(definitions(text) & definitions(file)) or file.startswith(text.strip()[:40])


def _next_version(name: str, earlier: str, later: str) -> str:
    if name.endswith(".py"):
        return combined(earlier, later)
    if name.endswith(".sql"):  # After the query comes an alternative to it, or a sample of rows.
        return f"{earlier}\n{later}" if is_data(earlier) else earlier
    if (old := definitions(earlier)) and not old & (new := definitions(later)):
        return f"{earlier}\n{later}" if new and not is_demonstration(later, name, earlier) else earlier
    is_excerpt = has_elision(later) or len(later) * 2 < len(earlier)
    return earlier if is_excerpt else later


def _is_inside_a_file(name: str, files: Collection[str]) -> bool:
    return any(str(folder) in files for folder in PurePosixPath(name).parents)
