"""The product manager's act and the architect's. Each gives a hand-off for the roles, and a few words for people."""

import re
from functools import partial

from tercet_roles.acts.replies import read_question, whole_lines
from tercet_roles.acts.talking import ask_for
from tercet_roles.artifacts import Question
from tercet_roles.brief import Brief
from tercet_roles.drafts.fences import render_files
from tercet_roles.drafts.pieces import definitions
from tercet_roles.handoffs.project import Design, Part, Requirements
from tercet_roles.intent import intent_of
from tercet_roles.projects import documents
from tercet_roles.projects.state import changed_criteria, code_of, design_of, files_of, requirements_of, unburdened
from tercet_roles.prompts import Section, task
from tercet_roles.turn import Turn
from tercet_roles.wording import one_line
from tercet_tools.models.gateway import Reply

# By whether the model has room: how much is asked for, how much is taken, and how long the reply may be.
CRITERIA_ASKED, CRITERIA_TAKEN = {True: 8, False: 3}, {True: 12, False: 4}
FILES_ASKED, FILES_TAKEN = {True: 8, False: 2}, {True: 12, False: 3}
REQUIREMENTS_TOKENS, DESIGN_TOKENS = {True: 1024, False: 160}, {True: 4096, False: 160}
MAX_SAID_CHARS = 100

_LABEL = re.compile(r"\A[\s#*_`]*+(?:(answer|question)[*_`]*:[*_`]*|(unchanged)\W*\Z)", re.IGNORECASE)
_DELETE = re.compile(r"^[ \t#*_>-]*delete[*_]*:[ *_`]*([\w./-]*\w).*\n?", re.IGNORECASE | re.MULTILINE)


async def specify(turn: Turn) -> None:
    """Writes the acceptance criteria, or only those that change. The role before this one is the person."""
    await turn.publish(turn.artifact("project"))
    brief, roomy = turn.brief, await turn.roomy()
    before = requirements_of(brief, turn.pool)
    if before and not brief.text:  # "Try harder" asks for nothing new.
        await _hand_over(turn, before)
        return
    await turn.announce()
    sections = [*_as_it_stands(turn, roomy=False), *turn.view()]
    if before and not roomy and not turn.pool.of("steer") and intent_of(brief) == "question":
        reply = await unburdened(turn).ask(sections, task("answer"))
        await turn.publish(turn.artifact("answer", reply.text.strip(), reply=reply))
        return
    may_ask, number = roomy and not turn.pool.of("question"), max(before.criteria) + 1 if before else 1

    def read(reply: Reply) -> Requirements | Question | str | None:
        label = _LABEL.match(reply.text)
        kind, text = ((label[1] or label[2]).lower(), reply.text[label.end() :].strip()) if label else ("", "")
        if kind == "question" and may_ask:
            _, options = read_question(text)
            return Question(options=options if len(options) > 1 else ("Use your judgement",))
        if before and kind in ("answer", "unchanged"):
            return text or before
        return documents.read_requirements(whole_lines(reply), before, CRITERIA_TAKEN[roomy])

    instruction = task(
        "projects/specify", roomy=roomy, change=before, next=number, most=CRITERIA_ASKED[roomy], may_ask=may_ask
    )
    prefill, tokens = "" if roomy else f"AC{number}:", REQUIREMENTS_TOKENS[roomy]
    found, reply = await ask_for(unburdened(turn), sections, instruction, read, max_tokens=tokens, prefill=prefill)
    if isinstance(found, Question):
        question, _ = read_question(_LABEL.sub("", reply.text, count=1))
        await turn.publish(turn.artifact("question", question, body=found, reply=reply))
    elif isinstance(found, str):
        await turn.publish(turn.artifact("answer", found, reply=reply))
        if before and turn.pool.of(turn.role.produces):  # The work that the question interrupted goes on.
            await _hand_over(turn, before)
    else:
        if found is None:
            await turn.notice("The requirements could not be read, so your words stand as the criterion.")
            asked = f"AC{number}: {' '.join(turn.pool.of('request', 'steer')[-1].text.split())}"
            found = documents.read_requirements(asked, before) or before or Requirements(criteria={1: "It runs."})
        await turn.publish(turn.artifact("remark", _about_requirements(found, before), reply=reply))
        await _hand_over(turn, found)


async def design(turn: Turn) -> None:
    """Names the files and their interfaces. For a project that exists, it names only those that must change."""
    brief, roomy = turn.brief, await turn.roomy()
    before = design_of(brief, turn.pool)
    if before and not brief.text:
        await turn.publish(turn.artifact("design", documents.design_document(before), body=before))
        await turn.publish(turn.artifact(turn.role.produces))
        return
    await turn.announce()
    changed = ", ".join(f"AC{number}" for number in sorted(changed_criteria(brief, turn.pool))) if before else ""
    sections = [*_as_it_stands(turn, roomy), *turn.background(), Section("New, reworded or removed", changed)]
    instruction = task("projects/design", roomy=roomy, change=before, most=FILES_ASKED[roomy])
    read = partial(_read_design, before=before, most=FILES_TAKEN[roomy], theirs=brief.files.keys() - brief.delivered)
    prefill, tokens = "" if roomy else "FILE:", DESIGN_TOKENS[roomy]
    found, reply = await ask_for(unburdened(turn), sections, instruction, read, max_tokens=tokens, prefill=prefill)
    if found is None:
        found = _plain_design(brief, before)
        await turn.notice(f"The design could not be read, so the engineers worked on {found.tasks[0]} alone.")
    await turn.publish(turn.artifact("design", documents.design_document(found), body=found))
    await turn.publish(turn.artifact(turn.role.produces, _about_design(found, before), reply=reply))


def _read_design(reply: Reply, before: Design | None, most: int, theirs: set[str]) -> Design | None:
    """Only a file that the team wrote can be deleted, and never the entry point."""
    if before and (label := _LABEL.match(reply.text)) and label[2]:
        return before.model_copy(update={"tasks": ()})
    text = whole_lines(reply)
    found = documents.read_design(_DELETE.sub("", text), before, most)
    if not before or not (found or _DELETE.search(text)):
        return found
    found = found or before.model_copy(update={"tasks": ()})
    gone = ({*_DELETE.findall(text)} & found.parts.keys()) - {*theirs, *found.tasks, found.entry}
    parts = {
        name: part.model_copy(update={"uses": tuple(used for used in part.uses if used not in gone)})
        for name, part in found.parts.items()
        if name not in gone
    }
    return found.model_copy(update={"parts": parts, "deleted": tuple(sorted({*before.deleted, *gone} - parts.keys()))})


def _plain_design(brief: Brief, before: Design | None) -> Design:
    if before is None:
        return Design(entry="main.py", parts={"main.py": Part(purpose="The whole program.")}, tasks=("main.py",))
    name = max(before.parts, key=lambda name: len(definitions(brief.files.get(name, ""))))
    return before.model_copy(update={"tasks": (name,)})


def _as_it_stands(turn: Turn, roomy: bool) -> list[Section]:
    brief, pool = turn.brief, turn.pool
    requirements, designed = requirements_of(brief, pool), design_of(brief, pool)
    return [
        Section("", documents.requirements_document(requirements) if requirements else ""),
        Section("", documents.design_document(designed) if designed else ""),
        Section("The code", render_files(code_of(files_of(brief, pool))) if roomy else "", bulk=True),
    ]


async def _hand_over(turn: Turn, requirements: Requirements) -> None:
    document = documents.requirements_document(requirements)
    await turn.publish(turn.artifact(turn.role.produces, document, body=requirements))


def _about_requirements(now: Requirements, before: Requirements | None) -> str:
    if before is None:
        count = len(now.criteria)
        return f"{now.summary}\nI wrote {count} acceptance {'criterion' if count == 1 else 'criteria'}.".strip()
    lines = [
        f"- {'Reworded' if number in before.criteria else 'New'}, AC{number}: {text}"
        for number, text in now.criteria.items()
        if before.criteria.get(number) != text
    ]
    lines += [
        f"- Removed, AC{number}: {text}" for number, text in before.criteria.items() if number not in now.criteria
    ]
    return "\n".join(lines) or "The acceptance criteria stay as they are."


def _about_design(now: Design, before: Design | None) -> str:
    lines = [
        f"- `{name}`: {one_line(documents.about(now.parts[name]), MAX_SAID_CHARS)}".rstrip(": ")
        for wave in now.waves(now.tasks)
        for name in wave
    ]
    lines += [f"- `{name}`: Delete it." for name in now.deleted if before and name in before.parts]
    if not lines:
        return "No code has to change."
    return "\n".join(["What has to change:" if before else "The files, in dependency order:", *lines])
