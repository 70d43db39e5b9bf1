"""What the roles of a research team hand to each other."""

from typing import Literal

from tercet_tools.values import Value


class Quotation(Value):
    """Words that code has found in their source."""

    text: str
    title: str
    url: str = ""
    note: str = ""  # The id of the note that they are from.


class Inquiry(Value):
    """Where the research stands. Each step hands on a new one."""

    type: Literal["inquiry"] = "inquiry"
    open: tuple[str, ...] = ()  # What is still to be looked up, in order.
    done: tuple[str, ...] = ()  # Since the person last spoke.
    thoughts: tuple[str, ...] = ()
    quotations: tuple[Quotation, ...] = ()
    dropped: int = 0  # Quotations that were in no source.
    offered: tuple[str, ...] = ()  # The addresses that searches gave. A model may open no other.
    fetched: tuple[tuple[str, ...], ...] = ()  # The addresses of each call of `read_page`.
    read: tuple[str, ...] = ()  # Those that gave a page.
    refused: bool = False  # The person did not allow a call, and is not asked again until they write.
