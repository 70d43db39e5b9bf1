"""Builds prompts that fit a model's context. Stable parts come first, so that providers can cache them."""

import asyncio
import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from jinja2 import Environment, StrictUndefined, Template

from tercet_roles.artifacts import Artifact
from tercet_roles.brief import Brief
from tercet_roles.drafts.fences import render_files
from tercet_roles.tables import described
from tercet_tools.excerpts import excerpt
from tercet_tools.models.tokens import estimate_tokens

ROOMY_CONTEXT_TOKENS = 16_000  # From here on a model gets the longer prompts.
MAX_PROMPT_TOKENS = 24_000  # Also when the context holds more, since each call of a job pays for it again.
REQUEST = "Request"
MARGIN_TOKENS = 64
SECTION_TOKENS = 8


@dataclass(frozen=True)
class Section:
    heading: str
    text: str
    label: str = ""  # How to name it to the person, if they must be told when it is cut.
    bulk: bool = False  # However much of this there is, the other sections keep half of the room.


def task(name: str, /, **values: object) -> str:
    """One of the instructions in tasks.toml. `projects/build` is the one called `build` in that folder's."""
    folder, _, key = name.rpartition("/")
    return _tasks(folder)[key].render(values).strip()


def what_is_asked(brief: Brief) -> list[Section]:
    request, earlier, tables = brief.request, brief.request.earlier, described(brief)
    sections = [
        Section("Standing instructions", request.instructions),
        Section("Recent messages, as background", request.history, bulk=True),
        Section("Asked earlier", "\n\n".join(brief.asked_earlier)),
        Section("Decided earlier", "\n".join(earlier.decisions) if earlier else ""),
        Section("", earlier.review if earlier else ""),
        Section("Answered earlier", earlier.answer if earlier else ""),
        Section("The message that the request refers to", request.quoted, "The message that you pointed at"),
        *(
            Section("", tables.get(name) or render_files({name: text}), name, bulk=True)
            for name, text in brief.files.items()
        ),
    ]
    sections.append(Section(REQUEST, brief.text, "The request"))
    sections.append(Section("The team ran that code as it was sent", brief.case.report if brief.case else ""))
    if earlier or brief.retracted:
        sections.append(Section("These must hold", "\n".join(example.name for example in brief.examples)))
        sections.append(Section("These were withdrawn, so ignore them", "\n".join(sorted(brief.retracted))))
    return sections


def handed_over(artifacts: Iterable[Artifact]) -> list[Section]:
    """A person's words are left out here, as `what_is_asked` has them."""
    return [
        Section(_heading(artifact), artifact.text)
        for artifact in artifacts
        if artifact.kind not in ("request", "steer", "reply", "retraction", "note")
    ]


async def compose(sections: Sequence[Section], instruction: str, room_tokens: int) -> tuple[str, list[str]]:
    """The prompt, and the labels of the sections that had to be cut."""
    room = min(room_tokens, MAX_PROMPT_TOKENS) - estimate_tokens(instruction) - MARGIN_TOKENS
    present = [section for section in sections if section.text.strip()]
    texts = await asyncio.to_thread(_fit, present, room)
    fitted = list(zip(present, texts, strict=True))
    parts = [f"{section.heading}:\n{text}" if section.heading else text for section, text in fitted if text]
    parts[:1] = [
        part.removeprefix(f"{REQUEST}:\n") for part in parts[:1]
    ]  # With nothing before it, it needs no heading.
    shortened = [section.label for section, text in fitted if section.label and text != section.text.strip()]
    return "\n\n".join(filter(None, (*parts, instruction))), shortened


def _fit(sections: Sequence[Section], room: int) -> list[str]:
    core, bulk = ([each.text.strip() for each in sections if each.bulk is is_bulk] for is_bulk in (False, True))
    core = _share_out(core, max(room // 2, room - _size(bulk)))
    fitted = {False: iter(core), True: iter(_share_out(bulk, room - _size(core)))}
    return [next(fitted[section.bulk]) for section in sections]


def _size(texts: Iterable[str]) -> int:
    return sum(estimate_tokens(text) + SECTION_TOKENS for text in texts if text)


def _share_out(texts: list[str], room: int) -> list[str]:
    """Short texts stay whole, and the long ones share what is left equally."""
    sizes = [estimate_tokens(text) for text in texts]
    fitted = list(texts)
    for done, index in enumerate(sorted(range(len(texts)), key=sizes.__getitem__)):
        share = max(room // (len(texts) - done) - SECTION_TOKENS, 0)
        while (size := estimate_tokens(fitted[index])) > share and fitted[index]:
            fitted[index] = excerpt(texts[index], int(len(fitted[index]) * 0.95 * share / size))
        room -= size + SECTION_TOKENS if fitted[index] else 0
    return fitted


def _heading(artifact: Artifact) -> str:
    kind = artifact.kind.replace("_", " ").capitalize()
    return f"{kind} from the {artifact.role}" if artifact.role else kind


@cache
def _tasks(folder: str) -> dict[str, Template]:
    environment = Environment(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    texts = tomllib.loads((Path(__file__).parent / folder / "tasks.toml").read_text("utf-8"))
    return {name: environment.from_string(text) for name, text in texts.items()}
