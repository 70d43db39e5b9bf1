"""Short work outside a job that needs the sandbox or the model, which a `serve` with workers does not have."""

import asyncio
import secrets
import time
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar, get_type_hints

from pydantic import TypeAdapter
from sqlalchemy import select

from tercet_bot.health import examine
from tercet_bot.jobs.app import App
from tercet_bot.jobs.casting import write_prompt
from tercet_bot.jobs.trials import try_out
from tercet_bot.machines.needs import open_temporal
from tercet_tools.errors import ServiceError, TercetError
from tercet_tools.store.schema import errands
from tercet_tools.values import Value

T = TypeVar("T")

MAX_ERRAND_S = 180.0
NO_WORKER = "No worker is running, so I cannot do that now. My operator can start one with `tercet worker`."
ERRANDS: dict[str, Callable[..., Awaitable[Any]]] = {each.__name__: each for each in (try_out, examine, write_prompt)}


class Errand(Value):
    """It passes through SQL, for as long as it takes, so that Temporal keeps nothing that a member wrote."""

    name: str
    arguments: tuple[str, ...]
    result: str = ""  # As JSON.
    refusal: str = ""


async def have_done(app: App, errand: Callable[..., Awaitable[T]], *arguments: str) -> T:
    """`errand(app, *arguments)`: on a worker if there are workers, and else here."""
    if not app.settings.temporal_address:
        return await errand(app, *arguments)
    temporal, id = await asyncio.to_thread(open_temporal, app.settings), secrets.token_hex(8)
    if not await temporal.workers():
        raise ServiceError(NO_WORKER)
    body = app.database.redact(Errand(name=errand.__name__, arguments=arguments).model_dump_json())
    order = errands.insert().values(id=id, created=time.time(), body=body)
    try:
        await app.database.write(lambda connection: connection.execute(order))
        await temporal.carry_out("errand", id, timeout_s=MAX_ERRAND_S)
        done = await _read(app, id) or Errand(name="", arguments=(), refusal=NO_WORKER)
    finally:
        await app.database.write(lambda connection: connection.execute(errands.delete().filter_by(id=id)))
    if done.refusal:
        raise ServiceError(done.refusal)
    result: T = _shape(errand).validate_json(done.result)
    return result


async def do(app: App, id: str) -> None:
    """The worker's side."""
    if errand := await _read(app, id):
        function = ERRANDS[errand.name]
        try:
            outcome = {"result": _shape(function).dump_json(await function(app, *errand.arguments)).decode()}
        except TercetError as error:
            outcome = {"refusal": error.public}
        body = app.database.redact(errand.model_copy(update=outcome).model_dump_json())
        await app.database.write(
            lambda connection: connection.execute(errands.update().filter_by(id=id), {"body": body})
        )


async def _read(app: App, id: str) -> Errand | None:
    rows = await app.database.read(select(errands.c.body).filter_by(id=id))
    return Errand.model_validate_json(rows[0].body) if rows else None


def _shape(function: Callable[..., Any]) -> TypeAdapter[Any]:
    return TypeAdapter(get_type_hints(function)["return"])
