"""Calls that worked, kept as a note and shown to a later job that is asked something alike."""

import json
import logging
from collections.abc import Collection, Sequence

from tercet_roles.artifacts import Pool
from tercet_roles.handoffs.call import Called
from tercet_roles.request import Request
from tercet_tools.errors import ServiceError
from tercet_tools.memory.memory import Memory
from tercet_tools.memory.notes import Note

log = logging.getLogger(__name__)

KIND = "call"
MAX_KEPT_CALLS = 3
MAX_CALL_CHARS = 2400  # So that they fit one note.
MAX_RECALLED = 2


def examples_in(pool: Pool) -> str:
    """A line for each tool's last good call. No result is kept, since it would be out of date."""
    last = {called.tool: called.arguments for _, called in pool.holding(Called) if called.is_example}
    lines = [f"CALL {tool} {json.dumps(arguments, ensure_ascii=False)}" for tool, arguments in last.items()]
    return "\n".join([line for line in lines if len(line) <= MAX_CALL_CHARS][-MAX_KEPT_CALLS:])


async def recall_examples(memory: Memory, request: Request) -> list[Note]:
    try:
        return await memory.recall(request.place, request.text, limit=MAX_RECALLED, kinds=[KIND], member=request.author)
    except ServiceError as error:
        log.warning("The job goes on without examples of calls. %s", error)
        return []


def worded(notes: Sequence[Note], tools: Collection[str]) -> list[str]:
    """Each example, with only the calls of these tools."""
    examples = []
    for asked, *lines in (note.text.split("\n") for note in notes):
        if calls := [line for line in lines if line.removeprefix("CALL ").partition(" ")[0] in tools]:
            examples.append("\n".join([asked, *calls]))
    return list(dict.fromkeys(examples))
