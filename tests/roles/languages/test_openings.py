"""A small model's reply is begun for it, and ended where it would start to show off."""

import pytest

from tercet_roles.artifacts import Pool
from tercet_roles.brief import brief_of
from tercet_roles.person import all_said
from tercet_roles.search.openings import FENCE_END, endings, opening, terse_opening
from tests.rigs.jobs import a_request
from tests.rigs.script import ASK, WRONG_SLUG

HEADER = 'def twice(n):\n    """\n    >>> twice(2)\n    4\n    """'


def brief(text):
    request = a_request(text)
    return brief_of(request, Pool(all_said(request, [])))


@pytest.mark.parametrize(
    ("text", "begun"),
    [
        (ASK, "```python\ndef slug("),
        (f"Complete this.\n```python\n{HEADER}\n```", f"```python\n{HEADER}\n   "),
        ("assert count_Odd([1]) == 1", "```python\ndef count_Odd("),
        ("assert Stack([1]).pop() == 1", "```python\n"),
        ("isEven(2) === true", "```javascript\nfunction isEven("),
        ("async js: load(1) === 2", "```javascript\n"),
        (f"In TypeScript, {ASK}", "```typescript\nexport function slug("),
        (f"In Lua, {ASK}", "```lua\nfunction slug("),
        ("write a SQL query that counts users", "```sql\n"),
        ("a js regex that should match a1", "```regex\n/"),
        (f"In Java, {ASK}", ""),
    ],
)
def test_the_opening_fits_the_language_and_holds_the_persons_docstring(text, begun):
    assert opening(brief(text)) == begun


@pytest.mark.parametrize(
    ("text", "begun"),
    [
        (ASK, "```python\ndef slug(text):\n    return"),
        (f"Complete this.\n```python\n{HEADER}\n```", f"```python\n{HEADER}\n    return"),
        (f"Speed this up.\n```python\n{HEADER}\n    return n + n\n```", ""),
        ("write half(n), half(4) == 2", ""),
        (f"In Lua, {ASK}", ""),
    ],
)
def test_a_terse_opening_needs_a_signature_and_no_code_to_keep(text, begun):
    assert terse_opening(brief(text), {"slug.py": WRONG_SLUG}) == begun


def test_a_reply_ends_at_a_demonstration_unless_more_than_a_function_is_asked_for():
    assert endings(brief(ASK)) == [FENCE_END, "\nprint(", "\nassert ", "\n# Example", "\n# Test", "\nif __name__"]
    assert "\nconsole.log(" in endings(brief("isEven(2) === true"))
    assert endings(brief(f"{ASK}, as a script")) == [FENCE_END]
