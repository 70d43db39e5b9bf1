"""Gives each parser awkward input of one size and of a tenth of it, and compares the CPU time. Times refusals too.

.venv/bin/python -m tests.benchmarks.parser_growth [--chars 7500] [READER ...]
"""

import argparse
import gc
import gzip
import json
import logging
import math
import signal
import sys
import time
from contextlib import suppress
from functools import partial

from tercet_bot.discord import markdown
from tercet_bot.settings import load_settings
from tercet_roles.checks.reading import read_examples
from tercet_roles.debugging.reading import read_case
from tercet_roles.drafts.pieces import definitions
from tercet_roles.library import load_library
from tercet_roles.projects import documents, suites
from tercet_roles.repositories.edits import apply_reply
from tercet_roles.reviews.material import material_of
from tercet_roles.reviews.reading import read_findings
from tercet_roles.search.making import read_draft
from tercet_tools.errors import InputError
from tercet_tools.keys import masked
from tercet_tools.languages.catalog import LANGUAGES
from tercet_tools.memory.exchange import read_notes
from tercet_tools.memory.splitting import split
from tercet_tools.models.reasoning import split_reasoning
from tercet_tools.tables.reading import tables_in
from tercet_tools.units import MIB
from tercet_tools.uploads import read_upload
from tercet_tools.web.links import find_links
from tests.properties import test_configuration as configuration
from tests.properties import test_imports as imports
from tests.properties import test_keys as keys
from tests.properties import test_markdown as formatting
from tests.properties import test_messages as messages
from tests.properties import test_replies as replies
from tests.properties import test_uploads as uploads
from tests.properties.fuzz import TooSlow, too_slow
from tests.properties.holding import MARKS

MAX_RATIO = 25  # Linear is 10, and quadratic is 100.
MIN_COMPARED_S = 0.02  # Below this, the clock's noise decides.
GIVEN_UP_S = 5
NUMBER = "<nn>"  # In a unit, so that each repeat differs from the others.
RUNS = ("a ", "a.", "a(", " \n", "a\n", "'a' ", '\\"', "“", "‘")
FILLERS = (" ", "a", "\n")


def shapes(pieces):
    """Each is a start, a unit to repeat, and a unit that then closes each repeat."""
    yield from (("", unit, "") for unit in dict.fromkeys([*MARKS, *RUNS, *pieces]))
    yield from (("", f"{piece}\n", "") for piece in pieces if not piece.endswith("\n"))
    yield from ((piece, filler, "") for piece in pieces for filler in FILLERS)
    yield from (("f(1) == ", opener, closer) for opener, closer in ("()", "[]", "{}"))


def text_of(shape, chars):
    start, unit, closer = shape
    count = chars // len(unit + closer)
    units = "".join(unit.replace(NUMBER, f"{number:04}") for number in range(count))
    return f"{start}{units}{closer * count}\1"  # The end is one that no pattern expects.


def draft(request, form):
    return lambda text: read_draft(replies.brief(request), form.format(text), cut_off=False, base={})


def case(text):
    return read_case(replies.brief("Fix it."), [text])


def diff(text):
    return material_of(messages.brief("Review this.", {"a.diff": text}))


def edits(text):
    return apply_reply(replies.a_bench(), text, list(replies.FILES), cut_off=False)


def cell(text):
    return read_upload("a.ipynb", json.dumps({"cells": [{"cell_type": "code", "source": text}]}).encode())


def in_home(name, load):
    def read(text):
        with configuration.a_home(name, text.encode()) as home:
            load(home)

    return read


READERS = {
    "fences": (draft(replies.REQUESTS[0], "{}"), [*replies.FENCE_PIECES, "```python\ndef f<nn>(): pass\n```\n"]),
    "python-draft": (draft(replies.REQUESTS[1], "```python\n{}\n```"), [*replies.CODE_PIECES, "def f<nn>(): pass\n"]),
    "script-draft": (draft(replies.REQUESTS[2], "```js\n{}\n```"), replies.CODE_PIECES[19:24]),
    "query-draft": (draft(replies.REQUESTS[5], "```sql\n{}\n```"), ["SELECT ", "CREATE TABLE t (", "--", "/*"]),
    "tests": (
        partial(suites.read_tests, code=replies.FILES, cut_off=True),
        ["def test_a():\n", "\n@a", "def test_<nn>():\n    assert slug(1)\n"],
    ),
    "reasoning": (split_reasoning, ["<think>", "</think>", "```\n", " '"]),
    "requirements": (documents.read_requirements, replies.HANDOFF_PIECES),
    "design": (documents.read_design, [*replies.HANDOFF_PIECES, "## a<nn>.py\n"]),
    "findings": (partial(read_findings, material=replies.MATERIAL), replies.FINDING_PIECES),
    "edits": (edits, replies.EDIT_PIECES),
    **{
        f"{name}-examples": (partial(read_examples, language=LANGUAGES[name]), messages.EXAMPLE_PIECES[name])
        for name in messages.RUN
    },
    "request": (messages.brief, ["```python\n", "```sql\n", "in js ", "select ", "f(1<nn>) == 1\n", "x<nn> = 1\n"]),
    "tracebacks": (case, [*messages.TRACEBACK_PIECES, "```py\nx = <nn>\n```\n"]),
    "links": (find_links, ["https://", "https://a(", " '", "“"]),
    "markdown": (
        lambda text: markdown.split(markdown.mask(markdown.to_discord(text), ["*ab*"]), 200),
        formatting.FRAGMENTS,
    ),
    "quoting": (markdown.plain, ["https://", "1"]),
    "zip-name": (lambda text: read_upload("a", uploads.zipped({text[:60_000]: b"a"})), uploads.PATH_PIECES),
    "tar-name": (lambda text: read_upload("a", uploads.tarred({text: b"a"})), uploads.PATH_PIECES),
    "notebook": (lambda text: read_upload("a.ipynb", text.encode()), uploads.NOTEBOOK_PIECES),
    "cell": (cell, ["%%", "a = ", "x?", "“"]),
    "table": (partial(tables_in.__wrapped__, "a.csv"), [*uploads.TABLE_PIECES, "a,", "a<nn>,"]),
    "diff": (diff, [*uploads.DIFF_PIECES, "--- a\n+++ <nn>\n@@ -1 +1 @@\n+x\n"]),
    "team": (in_home("teams/a.toml", load_library), ["a = ", "a = [", "[a", "a = {a = ", 'a = "']),
    "settings": (in_home("tercet.toml", lambda _: load_settings()), ["a = ", "a = [", "[a", "a = {a = ", 'a = "']),
    "dotenv": (in_home(".env", lambda _: load_settings()), configuration.DOTENV_PIECES),
    "notes": (read_notes, imports.NOTE_PIECES[:6]),
    "document": (lambda text: [split(name, text) for name in ("a.md", "a.py", "a.txt")], imports.DOCUMENT_PIECES),
    "keys": (masked, keys.KEY_PIECES),
}


def past_limits():
    """Each is made only when its turn comes."""
    upload, zeros = partial(read_upload, "a"), bytes(120 * MIB)
    yield "an upload of 120 MiB", upload, zeros
    yield "a zip that unpacks to 120 MiB", upload, uploads.zipped({"a.py": zeros})
    yield "a workbook that unpacks to 120 MiB", upload, uploads.zipped({"xl/workbook.xml": zeros})
    yield "a tar.gz that unpacks to 120 MiB", upload, gzip.compress(zeros, 1)
    yield "a tar with a name of a million digits", upload, uploads.tarred({"1" * 10**6: b""})
    yield "a notebook nested a million deep", READERS["notebook"][0], '{"cells": ' + "[" * 10**6
    yield "a note nested a million deep", read_notes, "[" * 10**6
    yield "an example nested 100,000 deep", read_examples, "f(" * 10**5 + ")" * 10**5 + " == 1"
    yield "a draft nested 90,000 deep", READERS["python-draft"][0], "(" * 90_000 + ")" * 90_000
    yield "a draft of 10 million characters", READERS["python-draft"][0], "x = 1 + 1\n" * 10**6
    yield "a team file of 10 MB", READERS["team"][0], "# comment\n" * 10**6
    yield "a team file nested 100,000 deep", READERS["team"][0], "a = " + "[" * 10**5
    yield "a key with 100,000 parts", READERS["settings"][0], "a." * 10**5 + "a = 1"


def cpu_s(read, text):
    definitions.cache_clear()
    started = time.thread_time()  # The process's clock is coarse while a timer runs.
    signal.setitimer(signal.ITIMER_PROF, GIVEN_UP_S)
    try:
        with suppress(InputError, TooSlow):
            read(text)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return time.thread_time() - started


def measure(read, shape, chars):
    """The time for `chars`, and its ratio to the time for a tenth. It is 0 where the time is too short to tell."""
    large = cpu_s(read, text_of(shape, chars))
    if large < MIN_COMPARED_S:
        return large, 0
    ratio = large / cpu_s(read, text_of(shape, chars // 10))
    if ratio > MAX_RATIO and large < GIVEN_UP_S:
        # It may be noise, or a shortcut for short input. Real growth shows again from a third of the size.
        large = min(large, cpu_s(read, text_of(shape, chars)))
        ratio = min(ratio, (large / cpu_s(read, text_of(shape, chars // 3))) ** math.log(10, 3))
    return large, ratio


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("readers", nargs="*", help=", ".join(["limits", *READERS]))
    parser.add_argument("--chars", type=int, default=7500)  # Longer lines are skipped by some readers.
    asked = parser.parse_args()
    logging.disable()
    gc.freeze()
    signal.signal(signal.SIGPROF, too_slow)
    failed = 0
    for name in asked.readers or ["limits", *READERS]:
        if name == "limits":
            for what, read, content in past_limits():
                failed += (took := cpu_s(read, content)) >= GIVEN_UP_S
                print(f"{what:<40}{took * 1000:>5.0f} ms", flush=True)
            continue
        read, pieces = READERS[name]
        cpu_s(read, "a")  # Its imports.
        results = {shape: measure(read, shape, asked.chars) for shape in shapes(pieces)}
        seconds, ratios = zip(*results.values(), strict=True)
        slowest = f"slowest {max(seconds) * 1000:>5.0f} ms: {max(results, key=results.get)!r}"
        print(f"{name:<20}{len(results):>4} shapes, highest ratio {max(ratios):>3.0f}, {slowest}")
        for shape, (took, ratio) in results.items():
            if ratio > MAX_RATIO or took >= GIVEN_UP_S:
                failed += 1
                print(f"    {shape!r}: {took * 1000:.0f} ms, ratio {ratio:.0f}")
        sys.stdout.flush()
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
