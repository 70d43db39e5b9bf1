"""Hand-offs are read as models write them, and read back from their documents."""

import pytest

from tercet_roles.handoffs.project import Design, Part
from tercet_roles.projects import documents, suites
from tercet_roles.projects.structure import first_fault
from tests.rigs.company import DESIGN, REQUIREMENTS, TASKS
from tests.rigs.script import fenced


def test_documents_read_back_the_same():
    requirements, design = documents.read_requirements(REQUIREMENTS), documents.read_design(DESIGN)
    assert documents.read_requirements(documents.requirements_document(requirements)) == requirements
    assert documents.read_design(documents.design_document(design)) == design
    assert design.waves(design.tasks) == [["storage.py", "tasks.py"], ["todo.py"]]


@pytest.mark.parametrize(
    "reply",
    [
        "AC1: Adds.\r\nAC2: Lists.",
        "```\n- **AC-1**: Adds.\n- **AC-2** – Lists.\n```",
        "Goals:\n- Be quick\n### Acceptance criteria\n1. Adds.\n2) Lists.",
        "AC1: Adds.\nAC1: Lists.\nAC3: Adds.\nAC4: <one more>",
    ],
)
def test_criteria_are_read_in_many_forms(reply):
    assert documents.read_requirements(reply).criteria == {1: "Adds.", 2: "Lists."}


@pytest.mark.parametrize(
    "reply",
    [
        "### 1. `app/cli.py`\nUses: store\n### 2. `app/store.py`\n- see cli.py\n### README.md\nText.",
        "1. **app/cli.py** - commands\n2. **app/store.py** - data",
        "```python\n# app/cli.py\nfrom app.store import load\n```\n```python\n# app/store.py\ndef load(): ...\n```",
        "FILE: ../app/cli.py\nFILE: .git/app/store.py",
    ],
)
def test_designs_are_read_in_many_forms(reply):
    design = documents.read_design(reply)
    assert (design.waves(design.tasks), design.command) == ([["app/store.py"], ["app/cli.py"]], "python -m app.cli")


def test_files_in_a_cycle_are_written_together():
    design = Design(parts={"a.py": Part(uses=("b.py",)), "b.py": Part(uses=("a.py",))})
    assert design.waves(("a.py", "b.py")) == [["a.py", "b.py"]]


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("from . import store\nfrom .store import load\nimport app.store as s\ns.load()", None),
        ("try:\n    import app.fast\nexcept ImportError:\n    pass", None),
        ("def f():\n    from app.store import save", "takes `save` from `app.store` on line 2"),
        ("from app.disk import load", "the project has no such file"),
        ("import store", "from the project's folder is `app.store`"),
    ],
)
def test_imports_must_resolve(text, fault):
    found = first_fault({"app/cli.py": text, "app/store.py": "def load():\n    return []\n"}, Design())
    assert fault in found if fault else found is None


def test_an_entry_point_must_start_something():
    assert "starts nothing" in first_fault({"tasks.py": TASKS}, Design(entry="tasks.py"))


@pytest.mark.parametrize(
    "test",
    [
        "def test_ac1():\n    add([], 'a')",
        "def test_ac1():\n    assert len([1]) == 1",
        "def test_ac1():\n    add([], 'a')\n    assert True",
        "def test_ac1():\n    assert add([], 'a')\n    assert False",
        "class TestAC1:\n    def test_add(self):\n        pass",
    ],
)
def test_a_test_that_the_code_cannot_decide_is_dropped(test):
    assert suites.read_tests(fenced(test), {"tasks.py": TASKS}, cut_off=False) is None


def test_a_copy_of_the_code_in_a_test_file_gives_way_to_the_real_one():
    reply = fenced("def add(items, text):\n    return 1\n\n\ndef test_ac1():\n    assert add([], 'a') == 1")
    kept = suites.read_tests(reply, {"tasks.py": TASKS}, cut_off=False)
    assert ("def add" in kept, "from tasks import add" in kept) == (False, True)


def test_a_tests_name_says_what_it_covers():
    names = ("test_ac1_add", "TestAC12::test_x", "test_ac2_ac3", "test_mac1", "test_ac_4")
    assert [sorted(suites.criteria_of(name)) for name in names] == [[1], [12], [2, 3], [], [4]]
