"""A job keeps a copy of each note that it recalled. When the note is forgotten, so are the copies."""

import json
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import Connection, select

from tercet_bot.jobs.store import EVENT
from tercet_roles.artifacts import PERSON, Artifact, Recalled
from tercet_roles.calls import examples
from tercet_roles.events import Asked, Event, Published
from tercet_roles.handoffs.research import Inquiry
from tercet_roles.request import Request
from tercet_roles.result import Result
from tercet_tools.memory.notes import Note
from tercet_tools.store.database import Database
from tercet_tools.store.schema import deliveries, events, jobs, journal, notes, recalls

FORGOTTEN = "(forgotten)"
REMOVED = "The team's words were removed: they drew on data that a member has had deleted."
NO_MODELS_WORDS = {"verdict", "headline", "bundle", "reused", "recalled", "usage", "models"}
NO_MODELS_WORDS |= {"examples", "contradicted", "pasted", "failed_as_supplied"}
NO_EARLIER_WORDS = {"answer": "", "review": "", "decisions": (), "case": None}

_NOTES = TypeAdapter(list[Note])


async def list_copies(database: Database, job: str, server: str, shown: Collection[str]) -> set[str]:
    """Records which notes a job holds, and returns those of them that reached a prompt."""
    holds_notes = (journal.c.key == "/recall") | journal.c.key.endswith("/notes")
    held, shown = set(shown), set(shown)
    for step in await database.read(select(journal.c.result).where(journal.c.job == job, holds_notes)):
        with suppress(ValidationError):  # A team file may give any step such a name.
            recalled = _NOTES.validate_json(step.result)
            held |= {note.id for note in recalled}
            shown |= {note.id for note in recalled if note.kind == examples.KIND}  # No event tells of these.
    rows = [{"job": job, "server": server, "note": note, "shown": note in shown, "cleared": False} for note in held]

    def replace(connection: Connection) -> None:
        connection.execute(recalls.delete().where(recalls.c.job == job))
        connection.execute(recalls.insert(), rows)

    if rows:
        await database.write(replace)
    return shown


async def clear_copies(database: Database, server: str | None = None) -> None:
    """Works from what is stored, so a call that a crash cut short is made up for by the next."""
    stale = (
        select(recalls.c.job, recalls.c.note, jobs.c.author)
        .join(notes, (notes.c.server == recalls.c.server) & (notes.c.id == recalls.c.note))
        .join(jobs, jobs.c.id == recalls.c.job)
        .where(notes.c.forgotten, ~recalls.c.cleared, jobs.c.state == "ended")
    )
    gone: dict[tuple[str, str], set[str]] = {}
    for row in await database.read(stale.where(notes.c.server == server) if server else stale):
        gone.setdefault((row.job, row.author), set()).add(row.note)
    for (job, author), ids in gone.items():
        await database.write(partial(_clear if author else _strip, job=job, gone=ids))


async def strip_words(database: Database, job: str) -> None:
    """A model may repeat a note in any words. So this leaves a job only what was asked, its files and its verdict."""
    await database.write(partial(_strip, job=job, gone=()))


def _clear(connection: Connection, job: str, gone: Collection[str]) -> None:
    def blank(note: Note) -> Note:
        return Note(id=note.id, kind=note.kind, text=FORGOTTEN, created=note.created) if note.id in gone else note

    def in_event(event: Event) -> Event:
        match event:
            case Published(artifact=Artifact(body=Recalled(note=note) as body) as artifact) if note.id in gone:
                changes = {"text": FORGOTTEN, "body": body.model_copy(update={"note": blank(note)})}
                return Published(artifact=artifact.model_copy(update=changes))
        return event

    def in_result(result: Result) -> Result:
        titles = [note.title for note in result.recalled if note.id in gone and note.title]
        caveats = tuple(caveat for caveat in result.caveats if not any(title in caveat for title in titles))
        return result.model_copy(update={"recalled": tuple(map(blank, result.recalled)), "caveats": caveats})

    def quotes(event: Event) -> bool:
        body = event.artifact.body if isinstance(event, Published) else None
        return isinstance(body, Inquiry) and any(each.note in gone for each in body.quotations)

    _rewrite(connection, job, gone, in_event, in_result)
    stored = connection.scalars(select(events.c.body).where(events.c.job == job)).all()
    if any(quotes(EVENT.validate_json(body)) for body in stored):  # Word for word, all through its work.
        _strip(connection, job, gone)


def _strip(connection: Connection, job: str, gone: Collection[str]) -> None:
    def in_event(event: Event) -> Event:
        match event:
            case Published(artifact=artifact) if artifact.role != PERSON:
                return Published(artifact=Artifact(key=artifact.key, kind="removed", role=""))
            case Asked(options=options):
                return event.model_copy(update={"text": FORGOTTEN, "options": (FORGOTTEN,) * len(options)})
        return event

    def in_result(result: Result) -> Result:
        checks = tuple(check for check in result.checks if check.source == "person")
        return Result(**result.model_dump(include=NO_MODELS_WORDS), text=REMOVED, checks=checks)

    _rewrite(connection, job, gone, in_event, in_result)
    if state := connection.scalar(select(deliveries.c.state).where(deliveries.c.job == job)):
        unsaid = json.dumps({**json.loads(state), "remarks": []})
        connection.execute(deliveries.update().where(deliveries.c.job == job).values(state=unsaid))
    stored = connection.scalar(select(jobs.c.request).where(jobs.c.id == job))
    if stored:
        request = Request.model_validate_json(stored)
        earlier = request.earlier and request.earlier.model_copy(update=NO_EARLIER_WORDS)
        stored = request.model_copy(update={"earlier": earlier, "history": ""}).model_dump_json()
        connection.execute(jobs.update().where(jobs.c.id == job).values(request=stored))


def _rewrite(
    connection: Connection,
    job: str,
    gone: Collection[str],
    in_event: Callable[[Event], Event],
    in_result: Callable[[Result], Result],
) -> None:
    stored = connection.scalar(select(jobs.c.result).where(jobs.c.id == job).with_for_update())
    if not stored:
        return
    result = in_result(Result.model_validate_json(stored)).model_dump_json(exclude={"files", "made"})
    connection.execute(jobs.update().where(jobs.c.id == job).values(result=result))
    for row in connection.execute(select(events.c.number, events.c.body).where(events.c.job == job)).all():
        if (changed := in_event(event := EVENT.validate_json(row.body))) is not event:
            this = events.update().where(events.c.job == job, events.c.number == row.number)
            connection.execute(this.values(body=EVENT.dump_json(changed).decode()))
    connection.execute(journal.delete().where(journal.c.job == job))  # A job that has ended is never replayed.
    connection.execute(recalls.update().where(recalls.c.job == job, recalls.c.note.in_(gone)).values(cleared=True))
