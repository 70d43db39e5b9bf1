"""What a model replies: fenced files, their mending, hand-offs, findings, tests and edits."""

from functools import cache

from hypothesis import strategies as st

from tercet_roles.artifacts import Pool
from tercet_roles.brief import brief_of
from tercet_roles.drafts.fences import MAX_FILE_CHARS, MAX_FILES, read_files, render_files
from tercet_roles.drafts.mending import mend
from tercet_roles.person import all_said
from tercet_roles.projects import documents, suites
from tercet_roles.repositories.bench import Bench
from tercet_roles.repositories.codebase import Codebase
from tercet_roles.repositories.edits import apply_reply
from tercet_roles.request import Request
from tercet_roles.reviews.material import Source
from tercet_roles.reviews.reading import MAX_TEXT_CHARS, read_findings
from tercet_roles.search.making import read_draft
from tercet_tools.models.reasoning import split_reasoning
from tercet_tools.place import TERMINAL
from tercet_tools.syntax import syntax_error
from tests.properties.holding import assert_inside, assert_storable, holds, texts

CODE = '''import re


def slug(text):
    """
    >>> slug("A b")
    'a-b'
    """
    return re.sub(" ", "-", text)
'''
CLASS = "class Cart:\n    @property\n    def total(self):\n        return 1\n\n    def add(self, n):\n        pass\n"
SCRIPT = "export function slug(text) {\n  return text.replace(/ /g, `-`);\n}\nconsole.log(slug('a b'));\n"
TESTS = "from app import slug\n\n\ndef test_ac1():\n    assert slug('a b') == 'a-b'\n"
FILES = {"app.py": CODE, "pkg/cart.py": CLASS, "web/slug.js": SCRIPT, "tests/test_app.py": TESTS}
MATERIAL = {"app.py": Source(dict(enumerate(CODE.splitlines(), 1)), CODE)}
REQUESTS = [
    "slug('A b') == 'a-b'",
    f"Make it lower case, so slug('A b') == 'a-b'\n```python\n{CODE}```",
    "In JavaScript: slug('A b') === 'a-b'",
    "In TypeScript: slug('A b') === 'a-b'",
    "In Lua: slug('A b') == 'a-b'",
    "A SQL query that counts users.\n```sql\nCREATE TABLE users (id INT);\n```",
    "A regex that matches `ab` but not `ba`",
]

CODE_PIECES = [
    *("def slug(text):\n", "def f(", "class A:\n", "    return ", "    pass\n", "    ...\n", "import ", "from a "),
    *("# ... rest of the code\n", "print(slug('a'))\n", "if __name__ == '__main__':\n", ">>> ", "Output:\n", "x = "),
    *("math.pi", "assert ", "@cache\n", "lambda: ", "not ", "function slug(a) {", "const f = (", ") => ", "local "),
    *("end\n", "SELECT ", "CREATE TABLE t (", "'\\ud83d'", "def test_a():\n", "This is how it works.\n"),
]
FENCE_PIECES = [
    *("```python\n", "\n```\n", "```js\n", "```md\n", "```sql\n", "````", "~~~\n", "File: ", "### ", "a.py", "../"),
    *("/etc/a.py", "C:\\a.py", ".git/", "README.md", "**", "<think>", "</think>", "<!DOCTYPE html>", "Here it is: "),
]
HANDOFF_PIECES = [
    *("Name: ", "Summary: ", "- AC1: ", "AC2", "Acceptance criteria\n", "1. ", "- ", "removed", "Entry point: "),
    *("## `a.py`\n", "File: b/c.py\n", "Uses: ", "Change: ", "Purpose: ", "Notes: ", "none", "../", "# Design\n"),
    *("```python\n", "\n```\n", "**", "It adds up. "),
]
FINDING_PIECES = [
    *("app.py:4 ", "app.py", "line 8", "high", "Severity: ", "Code: ", "Why: ", "Finding 1", "1. ", "None", "```\n"),
    *("return re.sub", "it loses capitals ", "**"),
]
EDIT_PIECES = [
    *("<<<<<<< SEARCH\n", "=======\n", ">>>>>>> REPLACE\n", "app.py\n", "new.py\n", "../x.py\n", ".git/config\n"),
    *("```diff\n", "```python\n", "\n```\n", "--- a/app.py\n", "+++ b/", "@@ -1 +1 @@\n", "-import re\n", "+x = 1\n"),
    *("import re\n", "def slug(text):\n", "    def add(self):\n", "class Cart:\n", "File: "),
]

programs = texts(CODE_PIECES, [CODE, CLASS, TESTS, f"{CODE}\nprint(slug('a'))\n", "def area(r):\n    return math.pi\n"])
replies = texts(
    [*FENCE_PIECES, *CODE_PIECES, "\ud83d"],
    [
        f"Here it is:\n```python\n{CODE}```\nUse it so:\n```python\nprint(slug('a'))\n```\n",
        render_files(FILES),
        f"### `src/app.py`\n```py\n{CLASS}```\n**README.md**\n```md\n# A\n```sh\nls\n```\n```",
        f"```js\n{SCRIPT}```",
        f"```ts\ntype A = {{ a: number }};\n{SCRIPT}```",
        "```lua\nlocal function slug(s)\n  return (s:gsub(' ', '-'))\nend\nprint(slug('a b'))\n```",
        "```sql\nCREATE TABLE users (id INT);\nINSERT INTO users VALUES (1);\nSELECT count(*) FROM users;\n```",
        "```regex\n/^a[b-d]+$/i\n```",
        f"Sure.\n{CODE}That is all.",
        f"```python\n{TESTS}\n\nclass TestIt:\n    def test_b(self):\n        assert slug('') == ''\n```",
    ],
)
handoffs = texts(
    HANDOFF_PIECES,
    [
        "Name: Todo\nSummary: A list.\n\n## Acceptance criteria\n- AC1: `add` adds an item.\n- **AC2:** It is saved.\n",
        f"Entry point: `main.py`\nSmall.\n\n## `pkg/cart.py`\nHolds items.\nUses: nothing\n```python\n{CLASS}```\n"
        "## `main.py`\nPurpose: starts it.\nUses: `pkg/cart.py`\nChange: print more\n",
    ],
)
reviews = texts(
    FINDING_PIECES,
    ["app.py:9 high: capitals are kept\nCode: `return re.sub`\n\n2. **Line 4** - no types are given\nSeverity: low\n"],
)
edits = texts(
    EDIT_PIECES,
    [
        "So:\napp.py\n```python\n<<<<<<< SEARCH\nimport re\n=======\nimport os, re\n>>>>>>> REPLACE\n```\n",
        "docs/new.py\n<<<<<<< SEARCH\n=======\nx = 1\n>>>>>>> REPLACE\n",
        "```diff\n--- a/app.py\n+++ b/app.py\n@@ -1,2 +1,2 @@\n-import re\n+import os\n \n```",
        "pkg/cart.py\n```python\nimport os\ndef add(self, n):\n    return n\n\ndef more(self):\n    pass\n```",
        render_files(FILES).replace("text", "words"),
    ],
)
named_files = st.dictionaries(st.sampled_from([*FILES, "README.md", "Makefile"]), replies, max_size=3)


@cache
def brief(text, in_repository=False):
    request = Request(text=text, author="a", place=TERMINAL, files=FILES if in_repository else {})
    return brief_of(request, Pool(all_said(request, [])))


def a_bench():
    return Bench(Codebase(brief("Fix it.", in_repository=True)), {})


@holds(replies, st.sampled_from(REQUESTS), st.booleans(), examples=250)
def test_any_reply_gives_a_draft_that_stays_inside_and_can_be_stored(reply, request, cut_off):
    draft, remarks = read_draft(brief(request), reply, cut_off=cut_off, base={})
    assert_storable(draft)
    remarks.encode()
    assert len(draft.files) <= MAX_FILES
    for path, text in draft.files.items():
        assert_inside(path)
        assert len(text) <= MAX_FILE_CHARS


@holds(named_files, examples=60)
def test_files_are_read_back_as_they_were_shown(files):
    files = {name: text.encode(errors="replace").decode().replace("\r", "") + "\n" for name, text in files.items()}
    assert read_files(render_files(files), default_name="a.py").files == files


@holds(programs, programs | st.just(""), examples=120)
def test_mending_never_breaks_code_that_compiles(code, before):
    mended = mend({"a.py": code}, wanted=["slug"], before={"a.py": before})["a.py"]
    assert syntax_error(code) or not syntax_error(mended)


@holds(replies, st.booleans())
def test_tests_that_are_read_from_a_reply_are_there_to_run(reply, cut_off):
    text = suites.read_tests(reply, {"app.py": CODE}, cut_off=cut_off)
    assert text is None or suites.tests_in(text)


@holds(replies, examples=60)
def test_the_answer_is_the_end_of_the_reply(reply):
    reasoning, answer = split_reasoning(reply)
    assert reasoning in reply
    assert reply.endswith(answer)


@holds(handoffs)
def test_requirements_are_read_back_from_their_document(reply):
    if requirements := documents.read_requirements(reply):
        assert_storable(requirements)
        assert_inside(requirements.name)
        assert len(requirements.criteria) <= documents.MAX_CRITERIA
        assert documents.read_requirements(documents.requirements_document(requirements)).criteria == (
            requirements.criteria
        )


@holds(handoffs)
def test_a_design_stays_inside_and_its_files_are_read_back_from_its_document(reply):
    if design := documents.read_design(reply):
        assert_storable(design)
        assert len(design.parts) <= documents.MAX_FILES
        for path in design.parts:
            assert_inside(path)
        assert sorted(name for wave in design.waves(design.tasks) for name in wave) == sorted(design.tasks)
        again = documents.read_design(documents.design_document(design))
        assert (list(again.parts), again.entry) == (list(design.parts), design.entry)


@holds(reviews)
def test_a_finding_names_a_line_that_exists(reply):
    findings, _ = read_findings(reply, MATERIAL) or ([], 0)
    for finding in findings:
        assert_storable(finding)
        assert finding.line in MATERIAL[finding.file].lines
        assert len(finding.text) <= MAX_TEXT_CHARS


@holds(edits, st.booleans(), examples=150)
def test_edits_stay_inside_and_leave_the_tests_alone(reply, cut_off):
    bench = a_bench()
    apply_reply(bench, reply, list(FILES), cut_off=cut_off)
    assert not (cut_off and bench.changes)
    assert "tests/test_app.py" not in bench.changes
    for path, text in bench.changes.items():
        assert_inside(path)
        assert b"\0" not in text.encode()
