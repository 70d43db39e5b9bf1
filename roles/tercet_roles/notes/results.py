"""What a result says of the notes behind it."""

from tercet_roles.artifacts import Pool, Recalled
from tercet_roles.result import Result


def from_memory(result: Result, pool: Pool) -> list[str]:
    """Says that code was recalled and not written, and names the documents behind an answer."""
    if skill := next((each.note for _, each in pool.holding(Recalled) if each.note.id == result.reused), None):
        return [f"Recalled from an earlier job{skill.source and f' ({skill.source})'}, and run again on your checks."]
    documents = {each.citation: each.note.title for _, each in pool.holding(Recalled) if each.citation}
    if cited := [f"Source [{number}]: {title}" for number, title in documents.items() if f"[{number}]" in result.text]:
        return cited
    return (
        [f"The team was shown, and cites none of: {'; '.join(documents.values())}"]
        if documents and result.verdict == "answered"
        else []
    )
