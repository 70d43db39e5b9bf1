"""What a manager has yet to approve or correct. It is too long for a button's id, and must outlast a restart."""

import secrets
import time

from pydantic import Field
from sqlalchemy import select

from tercet_roles.library.custom import Custom
from tercet_tools.errors import InputError
from tercet_tools.store.database import Database
from tercet_tools.store.schema import errands  # The table for short-lived rows, which pruning clears.
from tercet_tools.values import Value

KEPT_S = 3600


class Unsaved(Value):
    custom: Custom = Custom()  # What Save adds.
    typed: dict[str, str] = Field(default_factory=dict)  # What its form opens with.


async def keep(database: Database, server: str, unsaved: Unsaved) -> str:
    id = secrets.token_hex(8)
    row = {"id": f"{server}.{id}", "created": time.time(), "body": database.redact(unsaved.model_dump_json())}
    await database.write(lambda connection: connection.execute(errands.insert().values(row)))
    return id


async def find(database: Database, server: str, id: str) -> Unsaved:
    query = select(errands.c.body).where(errands.c.id == f"{server}.{id}", errands.c.created > time.time() - KEPT_S)
    if rows := await database.read(query):
        return Unsaved.model_validate_json(rows[0].body)
    raise InputError("That is saved, discarded, or over an hour old. `/role list` shows what there is.")


async def drop(database: Database, server: str, id: str) -> None:
    await database.write(lambda connection: connection.execute(errands.delete().filter_by(id=f"{server}.{id}")))
