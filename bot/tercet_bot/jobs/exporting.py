"""A member's data as a zip."""

import asyncio
import io
import json
import math
import zipfile
from collections.abc import AsyncIterator

from sqlalchemy import Executable, select

from tercet_bot.jobs import audit
from tercet_bot.jobs.app import App
from tercet_bot.jobs.members import Choices, member_name
from tercet_bot.jobs.store import ENTRY, JobRecord
from tercet_bot.jobs.transcript import transcript
from tercet_tools.memory.exchange import write_notes
from tercet_tools.store.schema import inbox, jobs, notes, ratings, spend

LEFT_OUT = "left-out.txt"
ENTRY_BYTES = 200  # What a zip needs for a file, besides its name twice and its content.
THEIR_OWN = {"text", "team", "effort", "link"}  # The rest of a request is other people's words, or the server's.


async def export_member(app: App, member: str, max_bytes: float = math.inf) -> tuple[bytes, int]:
    """The zip, and how many files had no room in it. Words come before files, and newer jobs before older."""
    packed, left_out, room = io.BytesIO(), [], max_bytes
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        async for name, content in _contents(app, member):
            if len(content) + (listing := ENTRY_BYTES + 2 * len(name.encode())) > room:
                left_out.append(name)
                continue
            await asyncio.to_thread(archive.writestr, name, content)
            room -= archive.getinfo(name).compress_size + listing
        if left_out:
            archive.writestr(LEFT_OUT, "\n".join(left_out))
    return packed.getvalue(), len(left_out)


async def _contents(app: App, member: str) -> AsyncIterator[tuple[str, bytes]]:
    read = app.database.read
    ids = await read(select(jobs.c.id).where(jobs.c.author == member).order_by(jobs.c.created.desc()))
    own = [await app.jobs.get(row.id) for row in ids]
    yield "member.json", json.dumps(await _about(app, member, own), indent=2, ensure_ascii=False).encode()
    written = await read(select(notes.c.server, notes.c.id).where(notes.c.author == member))
    found = [await app.tools.memory.get(row.server, row.id) for row in written]
    yield "notes.jsonl", write_notes(filter(None, found)).encode()
    for job in own:
        text = await asyncio.to_thread(transcript, job, await app.jobs.events(job.id))
        yield f"jobs/{job.id}/transcript.md", text.encode()
    for job in own:
        request = await app.jobs.request(job)
        given = {name: text.encode() for name, text in request.files.items()} | request.originals | request.pictures
        delivered = (await app.jobs.result(job.id)).contents if job.result else {}
        for stage, contents in (("given", given), ("delivered", delivered)):
            for name, content in contents.items():
                yield f"jobs/{job.id}/{stage}/{name}", content


async def _about(app: App, member: str, own: list[JobRecord]) -> dict[str, object]:
    async def rows(query: Executable) -> list[dict[str, object]]:
        return [row._asdict() for row in await app.database.read(query)]

    likely = await app.database.read(inbox.select().where(inbox.c.body.contains(f'"{member}"', autoescape=True)))
    entries = [(row, ENTRY.validate_json(row.body)) for row in likely]
    return {
        "member": member,
        **(await app.servers.get(member_name(member), Choices)).model_dump(),
        "jobs": [
            {"id": job.id, "server": job.server, "created": job.created, **job.request.model_dump(include=THEIR_OWN)}
            for job in own
        ],
        "additions": [
            {"job": row.job, "created": row.created, **entry.model_dump(mode="json", exclude={"sources"})}
            for row, entry in entries
            if entry.author == member
        ],
        "ratings": await rows(ratings.select().where(ratings.c.member == member)),
        "spend": await rows(spend.select().where(spend.c.author == member)),
        "audit": [deed.model_dump() for deed in await audit.by_member(app.database, member)],
    }
