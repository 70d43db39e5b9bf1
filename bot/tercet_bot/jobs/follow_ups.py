"""A follow-up is a new job on the same workspace, which keeps what was asked and the person's checks."""

from collections.abc import Sequence

from tercet_bot.jobs.store import JobStore
from tercet_roles.calls.privacy import services_read
from tercet_roles.events import Published
from tercet_roles.goals.results import RESULTS
from tercet_roles.request import Earlier, Request, Retract, Sources, Steer
from tercet_roles.reviews.results import REPORT
from tercet_roles.scope import works_on_repository
from tercet_roles.wording import UNREAD
from tercet_tools.excerpts import excerpt

MAX_EARLIER_MESSAGES = 40  # The first and the latest, for a team that does not summarise them.
MAX_EARLIER_CHARS = 8_000  # For each.


async def follow_up(store: JobStore, job_id: str, new: Request, *, retract: Sequence[str] = ()) -> Request:
    """`new`, with all that it inherits from the job."""
    result = await store.result(job_id)
    last, entries = await store.request(await store.get(job_id)), await store.entries(job_id)
    before = last.earlier or Earlier(jobs=(), asked=())
    steers = [entry for entry in entries if isinstance(entry, Steer)]
    said = (last.quoted, "" if last.carry_on else last.text, *(steer.text for steer in steers))
    asked = [*(result.asked_earlier or before.asked), *(excerpt(text, MAX_EARLIER_CHARS) for text in said if text)]
    retracted = {*before.retracted, *(entry.check for entry in entries if isinstance(entry, Retract))}
    retracted = (retracted - {example.name for example in result.examples}) | set(retract)
    given = {name: text for steer in steers for name, text in steer.files.items()}
    changes: dict[str, str] = {}
    if works_on_repository(last):  # Its tests and its next patch start from the files as they were sent.
        newer = {name for name, text in new.files.items() if text != last.files.get(name)}
        changes = {name: text for name, text in (result.files or before.changes).items() if name not in newer}
        result = result.model_copy(update={"files": {}})
    deleted = before.delivered if result.bundle else ()  # Unless the project still has them.
    inherited = {name: text for name, text in last.files.items() if name not in deleted} | given | result.files
    review = "" if result.files else result.made.get(REPORT, b"").decode()
    answer = result.text if result.verdict == "answered" else result.made.get(RESULTS, b"").decode(errors="replace")
    published = [event.artifact for event in await store.events(job_id) if isinstance(event, Published)]
    earlier = Earlier(
        jobs=(*before.jobs, job_id),
        asked=(*asked[:1], *asked[1:][1 - MAX_EARLIER_MESSAGES :]),
        decisions=result.decisions,
        answer="" if review else excerpt(answer, MAX_EARLIER_CHARS),
        review=excerpt(review, MAX_EARLIER_CHARS) or before.review,
        examples=result.examples,
        contradicted=result.contradicted,
        unread_checks=tuple(check.name for check in result.checks if check.detail == UNREAD),
        retracted=tuple(sorted(retracted)),
        delivered=tuple(sorted({*(before.delivered - given.keys()), *result.files} - new.files.keys())),
        kept=tuple(sorted(inherited.keys() - new.files.keys())),
        changes=changes,
        services=tuple(sorted({*before.services, *services_read(published)})),
        pasted=result.pasted,
        case=result.case,
        failed_as_supplied=result.failed_as_supplied,
    )
    files = {**inherited, **new.files}
    replaced = {*given, *result.files, *new.files}
    saved = {name: data for name, data in result.made.items() if name in result.files and name not in new.files}
    saved |= {result.bundle: result.made[result.bundle]} if result.bundle else {}
    originals = {name: data for name, data in last.originals.items() if name not in replaced} | saved | new.originals
    sources = new.sources | await store.sources(job_id) | Sources(notes=frozenset(note.id for note in result.recalled))
    material = {"files": files, "originals": originals, "pictures": new.pictures or last.pictures}
    repository = new.repository or last.repository
    new = new.model_copy(update={name: getattr(last, name) for name in new.open})  # Unless routing moves it.
    return new.model_copy(update={"earlier": earlier, "sources": sources, "repository": repository, **material})
