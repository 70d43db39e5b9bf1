"""Tells whether a request is about code that does not work, and finds the code, the error and the calls to make."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import PurePosixPath

from tercet_roles.brief import Brief
from tercet_roles.checks.reading.values import closing
from tercet_roles.debugging.pastes import PROGRAMS, Paste, pastes_in
from tercet_roles.debugging.tracebacks import mentioned_error, python_version, read_traceback
from tercet_roles.drafts.naming import safe_path
from tercet_roles.drafts.pieces import definitions
from tercet_roles.files import LONG_PASTE, is_other_test, is_test_file
from tercet_roles.handoffs.case import Case, Error
from tercet_tools.sandbox.outcomes import Call
from tercet_tools.syntax import names_in, parse_expression

MAX_FILES = 6  # More make a repository.
MAX_MESSAGE_CHARS = 120_000
MAX_WORDS_CHARS = 4000
MAX_LOG_CHARS = 20_000  # From its end.
MAX_CALLS = 3
MAX_MENTIONS = 50

_COMPLAINT = re.compile(
    r"\b(?:bugs?|buggy|broken?|breaks|wrong|incorrect(?:ly)?|crash\w*|debug|fail(?:s|ed|ing)|hangs|freezes|stuck"
    r"|fix(?! (?:the |my )?(?:formatting|style|comments|docstrings?|spelling|naming)\b)"
    r"|\w*errors?(?! (?:handling|messages|checking))|exception(?! handling)|traceback|infinite loop|forever|instead of"
    r"|(?:does|do|is|wo|ca|did|are) ?n[o'’]?t (?:\w+ )?"
    r"(?:work|run|print|stop|end|show|change|return|update|sort|start)\w*"
    r"|make (?:it|this) work"
    r"|not working|never|nothing (?:happens|prints)|(?:prints|does) nothing|supposed to|should\b[^.?!\n]{0,80}\bbut"
    r"|expected\b[^.?!\n]{0,80}\b(?:but|got)|but (?:it|i) (?:\w+ )?(?:get|got|gives|prints|says|returns|shows)"
    r"|why\b(?![^.?!\n]{0,60}\b(?:works?|uses?|used|needs?|needed|slow\w*|fast\w*|better|written)\b)"
    r"|why\b[^.?!\n]{0,60}(?:n['’]?t|\bnot)"
    r"|no funciona|n[ãa]o funciona|funktioniert\b.{0,20}\bnicht|fehler|ne (?:marche|fonctionne) pas|erreur|erro"
    r"|non funziona|nie działa|не работает|ошибк\w+)\b|报错|不工作|エラー|動かない|오류",
    re.IGNORECASE,
)
_OTHER_WORK = re.compile(
    r"\W*(?:(?:hey|hi|please|pls|(?:can|could) (?:you|u))\W+)*"
    r"(?:write|create|implement|build|generate|complete|refactor|rewrite|port|translate|add|review|plot)\b",
    re.IGNORECASE,
)
# An order or a question may name an error, or say "instead of", and report no fault.
_WISH = re.compile(
    r"(?:^|[.?!,;]|\b(?:also|now|please|pls|you|should|must|it to)\b) *"
    r"(?:make|add|change|use|raise|throw|return|write|rewrite|convert|turn|replace|rename|refactor|explain|describe"
    r"|what does|how does)\b(?:[^.?!\n]|\.(?=\w))*",
    re.IGNORECASE | re.MULTILINE,
)
_REPORTS = re.compile(
    r"\b(?:but|why|because|bug|crash\w*|fix|broken?|is wrong|hang\w*|freez\w*|stuck|work(?:ing)?|forever"
    r"|(?:i|it|this) (?:get|gives|fails?)"
    r"|(?:this|that|the|my) \w*(?:error|exception)(?! messages?| handling))\b",
    re.IGNORECASE,
)
_ONLY_POINTS = re.compile(r"\W*(?:(?:help|me|please|pls|plz|why)\W*)*", re.IGNORECASE)
_PROMPT = re.compile(r"""\binput\(\s*f?(["'])((?:\\n)*)(?P<text>[^\n{\\]{2,200}?)\1""")


def read_case(brief: Brief, said: Sequence[str]) -> tuple[Case, list[Call]] | None:
    """The case and what to run, from the person's messages in order. None if something else is asked."""
    earlier = brief.request.earlier
    has_examples = any(example.expression or example.unnamed for example in brief.examples)
    given = dict(earlier.case.files) if earlier and earlier.case else {}  # A paste that was only explained.
    given |= {name: text for name, text in brief.files.items() if name.endswith(PROGRAMS)}
    if (
        any(is_test_file(name) or is_other_test(name) for name in brief.files)
        or len(given) > MAX_FILES
        or (has_examples and brief.new_checks)
    ):
        return None
    new = [name for name in brief.files if not earlier or name not in earlier.kept]
    logs = [
        brief.files[name][-MAX_LOG_CHARS:] for name in new if name.endswith((".txt", ".log")) and name != LONG_PASTE
    ]
    long = [brief.files[LONG_PASTE]] if LONG_PASTE in new else []
    messages = [text[:MAX_MESSAGE_CHARS].replace("\r\n", "\n") for text in (*long, brief.request.quoted, *said)]
    found = [pastes_in(message) for message in messages]
    rest = "\n".join(messages)
    for paste in (paste for pastes in found for paste in pastes):
        rest = rest.replace(paste.passage, "")
    quoted, lines = read_traceback(rest)
    words = "\n".join(line for number, line in enumerate(rest.split("\n")) if number not in lines)
    words = words.replace("```", "").strip()[:MAX_WORDS_CHARS]
    shown = quoted or next(filter(None, (read_traceback(log).error for log in logs[:MAX_FILES])), None)
    awaited = earlier.case if earlier and earlier.case and not earlier.case.files else None  # It asked for the lines.
    reported = _WISH.sub(lambda wish: wish[0] if _REPORTS.search(wish[0]) else ".", words)
    shown = shown or (awaited.shown if awaited else None) or mentioned_error(reported)

    files, pasted = dict(given), dict[str, str]()
    for pastes in found:
        _add(pastes, files, pasted, shown, is_settled=any(name in given for name in new))
    if pasted and not any(name in given for name in new) and given.keys().isdisjoint(pasted.values()):
        files = {name: files[name] for name in pasted.values()}
    is_new = bool(pasted) or any(name in given for name in new)
    has_frames = bool(quoted and quoted.frames) or bool(shown and shown.frames and (is_new or not awaited))
    complains = bool(_COMPLAINT.search(reported) or _ONLY_POINTS.fullmatch(words) or quoted)
    is_open = is_new or bool(files and (shown or (earlier and earlier.case)))
    if (_OTHER_WORK.match(words) and not (files and has_frames)) or not (has_frames or (is_open and complains)):
        return None
    version = python_version(rest) or (awaited.version if awaited else "")
    case = Case(files=files, pasted=pasted, words=words, shown=shown, version=version)
    return case, calls_of(case, rest) if files else []


def _add(
    pastes: list[Paste], files: dict[str, str], pasted: dict[str, str], shown: Error | None, *, is_settled: bool
) -> None:
    """One message's code joins `files`. An excerpt, or another try at the same thing, stays in the message."""
    main = ""
    for paste in sorted(pastes, key=lambda paste: (not paste.name, -len(paste.code))):
        own = _lines(paste.code)
        if any(own <= _lines(text) for text in files.values()):
            continue
        twin = next((name for name, text in files.items() if len(own & _lines(text)) * 2 > len(_lines(text))), None)
        if main and not paste.name and not _imports(paste.code, files):
            uses = definitions(files[main]) & set(re.findall(r"\w+", paste.code))
            if uses and not twin and not definitions(paste.code):
                files[main], pasted[paste.passage] = f"{files[main]}\n{paste.code}", main
        elif not is_settled or _imports(paste.code, files):
            name = paste.name or twin or _name(paste, shown, files)
            files[name], pasted[paste.passage], main = paste.code, name, main or name


def _name(paste: Paste, shown: Error | None, files: Mapping[str, str]) -> str:
    """What the traceback calls the file that holds these lines."""
    frames = shown.frames[::-1] if shown else ()
    named = [safe_path(PurePosixPath(frame.file).name) for frame in frames if frame.source in paste.code]
    free = (*named, *(f"{stem}{paste.suffix}" for stem in ("main", "script", f"main{len(files)}")))
    return next(
        name for name in free if name and name.endswith(paste.suffix) and name not in files and not is_test_file(name)
    )


def calls_of(case: Case, message: str) -> list[Call]:
    """The program, with what was typed into it, and each call of the person's functions that their message shows."""
    files, frames = case.files, case.shown.frames if case.shown else ()
    started = [name for frame in frames for name in files if PurePosixPath(name).name == PurePosixPath(frame.file).name]

    def is_imported(name: str) -> bool:
        return any(_imports(text, {name: ""}) for other, text in files.items() if other != name)

    entry = min(files, key=lambda name: (is_imported(name), name not in started[:1], "__main__" not in files[name]))
    sources = "\n".join(frame.source for frame in frames)
    shown = dict.fromkeys(_shown_calls(files, f"{message}\n{sources}", sources))
    return [Call(script=entry, stdin=_typed(files, message)), *islice(shown, MAX_CALLS)]


def _shown_calls(files: Mapping[str, str], message: str, sources: str) -> Iterator[Call]:
    homes = {function: name for name, text in files.items() if name.endswith(".py") for function in definitions(text)}
    mentions = (found for found in re.finditer(r"(?<![\w.])(\w+)\(", message) if found[1] in homes)
    for found in islice(mentions, MAX_MENTIONS):
        text = message[found.start() : closing(message, found.end() - 1) or found.end()]
        node = parse_expression(text)
        if (
            not isinstance(node, ast.Call)
            or names_in(node) != {found[1]}
            or any(text in code for code in files.values())
        ):
            continue
        if node.args or node.keywords or text in sources or f">>> {text}" in message:  # In prose, `f()` is a name.
            yield Call(script=homes[found[1]], expression=ast.unparse(node))


def _typed(files: Mapping[str, str], message: str) -> str | None:
    """What follows the program's own prompts in a pasted session."""
    prompts = {found["text"].strip() for text in files.values() for found in _PROMPT.finditer(text)} - {""}
    longest_first = sorted(prompts, key=lambda prompt: (-len(prompt), prompt))[:MAX_MENTIONS]
    typed = re.findall(rf"^(?:{'|'.join(map(re.escape, longest_first))}) ?(.*)", message, re.M) if prompts else []
    return "".join(f"{line}\n" for line in typed) or None


def _imports(code: str, files: Mapping[str, str]) -> bool:
    imported = " ".join(re.findall(r"^.{0,80}\b(?:import|require)\b.*", code, re.MULTILINE))
    return not {PurePosixPath(name).stem for name in files}.isdisjoint(re.findall(r"\w+", imported))


def _lines(code: str) -> set[str]:
    return {line.strip() for line in code.split("\n")} - {""}
