"""A call written as text is read in any of the usual spellings, and an answer is left alone."""

import json

import pytest

from tercet_tools.toolbox.dispatch import Dispatch
from tercet_tools.toolbox.text_form import read_call
from tercet_tools.toolbox.tool import Free, Tool

FIELDS = {"query": {"type": "string"}, "limit": {"type": "integer"}}
FIND = Dispatch([Tool("shop.find", "", Free, None, schema={"properties": FIELDS, "required": ["query"]})], None).find


@pytest.mark.parametrize(
    "reply",
    [
        'CALL shop.find {"query": "cats (2)"}',
        'Let me look.\n**CALL** `shop_find` {"query": "cats (2)"}\nResult: 3 cats\nCALL shop.find {"query": "x"}',
        "call: Find {'query': 'cats (2)',}",
        'CALL shop.find\n```json\n{"query": "cats (2)"}\n```',
        "CALL shop.find\n```\ncats (2)```",
        "CALL shop.find cats (2)",
        "Tool: find\nquery: cats (2)",
        'Thought: search.\nAction: find\nAction Input: "cats (2)"',
        'find("cats (2)")',
        '```python\nshop.find(query="cats (2)")\n```',
        '<tool_call>\n{"name": "shop_find", "arguments": {"query": "cats (2)"}}\n</tool_call>',
        '{"function": {"name": "find", "arguments": "{\\"query\\": \\"cats (2)\\"}"}}',
        '```json\n{"action": "find", "action_input": "cats (2)"}\n```',
    ],
)
def test_a_call_is_read(reply):
    name, arguments = read_call(reply, FIND)
    assert (FIND(name).name, json.loads(arguments)) == ("shop.find", {"query": "cats (2)"})


def test_values_on_lines_take_their_arguments_types():
    assert json.loads(read_call("CALL find\nquery: 7\nlimit: 7", FIND)[1]) == {"query": "7", "limit": 7}


@pytest.mark.parametrize(
    "reply",
    [
        "Find the cats in aisle 3.",
        "Action: restart the server.",
        "CALLING them is no use.",
        'I ran this:\nfind("cats")\nIt found three.',
        'The record is {"name": "Rex", "arguments": 2}.',
        "{'" * 20_000,
    ],
    ids=lambda reply: reply[:20],
)
def test_an_answer_is_no_call(reply):
    assert read_call(reply, FIND) is None
