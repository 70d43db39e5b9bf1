"""What is particular to PostgreSQL, the store of many machines."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any, TypeVar

import asyncpg
from sqlalchemy import URL, Connection, Executable, Row, event
from sqlalchemy.ext.asyncio import AsyncEngine, create_async_engine
from tenacity import AsyncRetrying, retry_if_exception, stop_after_attempt, wait_random_exponential

from tercet_tools.store.upgrading import upgrade

T = TypeVar("T")

CONNECT_TIMEOUT_S = 10
STATEMENT_TIMEOUT_S = 60
LOCK_TIMEOUT_S = 3  # The server needs a moment to notice that a lock's holder has died.
MAX_CONNECTIONS = 5  # For each process, besides one for each channel and lock.
MAX_TRIES = 100
FIRST_RETRY_S, MAX_RETRY_S = 0.005, 0.5
CONFLICTS = ("40001", "40P01")  # The codes for a transaction that lost to another.
SESSION = {
    "application_name": "tercet",
    # A process that freezes in mid-write must not keep its locks from the one that takes over.
    "idle_in_transaction_session_timeout": "5s",
    # Nor may a machine that has lost power.
    "tcp_keepalives_idle": "5",
    "tcp_keepalives_interval": "2",
    "tcp_keepalives_count": "3",
}
FROZEN_S = 5.0
# The timeout above does not run while a statement is half sent or its result half read, and only PostgreSQL 17 has one
# that does. So a write that waits ends those of our sessions that stand in someone's way and wait for their client.
END_FROZEN = """
SELECT pg_terminate_backend(pid) FROM pg_stat_activity
WHERE datname = current_database() AND usename = current_user AND application_name = 'tercet'
  AND xact_start IS NOT NULL AND wait_event_type = 'Client' AND state_change < now() - make_interval(secs => $1)
  AND pid IN (SELECT unnest(pg_blocking_pids(pid)) FROM pg_locks WHERE NOT granted)
"""
FAULTS = (asyncpg.PostgresError, asyncpg.InterfaceError, asyncpg.InternalClientError, OSError)


class Postgres:
    def __init__(self, url: URL) -> None:
        self._url, self._engine = url, _engine(url)
        self._reading = self._engine.execution_options(isolation_level="AUTOCOMMIT")
        # As if there were one writer, like SQLite's, so that no read-then-write needs a lock of its own.
        self._writing = self._engine.execution_options(isolation_level="SERIALIZABLE")
        self._writer = asyncio.Lock()  # A process's writes keep their order, and never conflict with one another.

    async def read(self, query: Executable, values: Mapping[str, object]) -> Sequence[Row[Any]]:
        async def fetch() -> Sequence[Row[Any]]:
            async with self._reading.connect() as connection:
                return (await connection.execute(query, values)).all()

        return await _retried(fetch, _is_hang_up)

    async def write(self, change: Callable[[Connection], T]) -> T:
        committing = False

        async def commit() -> T:
            nonlocal committing
            committing = False
            async with self._writing.begin() as connection:
                result = await connection.run_sync(change)
                committing = True
            return result

        def was_rolled_back(error: BaseException) -> bool:
            lost = getattr(getattr(error, "orig", None), "sqlstate", None) in CONFLICTS
            return lost or (_is_hang_up(error) and not committing)

        async with self._writer:
            watch = asyncio.create_task(_end_frozen_sessions(self._url))
            try:
                return await _retried(commit, was_rolled_back)
            finally:
                watch.cancel()

    async def upgrade(self) -> None:
        # Not serializable: a process that has waited for another's upgrade must see it.
        async with self._engine.begin() as connection:
            await connection.run_sync(upgrade)

    async def close(self) -> None:
        await self._engine.dispose()


async def _retried(attempt: Callable[[], Awaitable[T]], may_repeat: Callable[[BaseException], bool]) -> T:
    pause = wait_random_exponential(FIRST_RETRY_S, MAX_RETRY_S)
    stop, retry = stop_after_attempt(MAX_TRIES), retry_if_exception(may_repeat)
    return await AsyncRetrying(stop=stop, wait=pause, retry=retry, reraise=True)(attempt)


async def _end_frozen_sessions(url: URL) -> None:
    while True:
        await asyncio.sleep(FROZEN_S)
        with suppress(*FAULTS):
            async with _session(url) as connection:
                await connection.execute(END_FROZEN, FROZEN_S)


def _is_hang_up(error: BaseException) -> bool:
    return getattr(error, "connection_invalidated", False)


def _engine(url: URL) -> AsyncEngine:
    engine = create_async_engine(
        "postgresql+asyncpg://",
        async_creator=lambda: _connect(url),
        pool_size=MAX_CONNECTIONS,
        max_overflow=0,
        hide_parameters=True,
    )

    @event.listens_for(engine.sync_engine, "before_cursor_execute", retval=True, named=True)
    def without_nul(statement: str, parameters: Any, **_: Any) -> tuple[str, Any]:
        return statement, _storable(parameters)

    return engine


@asynccontextmanager
async def channel(
    url: URL, name: str, hear: Callable[[str], None], lost: Callable[[], None]
) -> AsyncIterator[Callable[[Collection[str]], Awaitable[object]]]:
    """Gives a function that sends words, which each other process on the channel will `hear`."""
    async with _session(url) as connection:
        own = connection.get_server_pid()

        def notified(_: object, sender: int, __: str, word: object) -> None:
            if sender != own:
                hear(str(word))

        connection.add_termination_listener(lambda _: lost())
        await connection.add_listener(name, notified)
        notify = "SELECT pg_notify($1, word) FROM unnest($2::text[]) AS word"
        yield lambda words: connection.execute(notify, name, _storable(list(words)))


@asynccontextmanager
async def lock(url: URL, name: str) -> AsyncIterator[bool]:
    """Whether it was free. It is held until the block or the process ends, and taken again after a restart."""
    held = asyncio.get_running_loop().create_future()
    keeping = asyncio.create_task(_keep_locked(url, name, held))
    try:
        await asyncio.wait([held, keeping], return_when=asyncio.FIRST_COMPLETED)
        if not held.done():
            with suppress(asyncpg.LockNotAvailableError):
                keeping.result()
        yield held.done()
    finally:
        keeping.cancel()
        await asyncio.wait([keeping])


async def _keep_locked(url: URL, name: str, held: asyncio.Future[None]) -> None:
    lost = asyncio.Event()
    while True:
        try:
            async with _session(url) as connection:
                lost.clear()
                connection.add_termination_listener(lambda _: lost.set())
                await connection.execute(f"SET lock_timeout = '{LOCK_TIMEOUT_S}s'")
                await connection.execute("SELECT pg_advisory_lock(hashtext($1))", name)
                if not held.done():
                    held.set_result(None)
                await lost.wait()
        except FAULTS:
            if not held.done():
                raise
        await asyncio.sleep(MAX_RETRY_S)


@asynccontextmanager
async def _session(url: URL) -> AsyncIterator["asyncpg.Connection[Any]"]:
    connection = await _connect(url)
    try:
        yield connection
    finally:
        connection.terminate()


async def _connect(url: URL) -> "asyncpg.Connection[Any]":
    # asyncpg reads the URL itself, and so knows libpq's options, such as `sslmode`.
    dsn = url.set(drivername="postgresql").render_as_string(hide_password=False)
    try:
        return await asyncpg.connect(
            dsn, timeout=CONNECT_TIMEOUT_S, command_timeout=STATEMENT_TIMEOUT_S, server_settings=SESSION
        )
    except (asyncpg.PostgresError, asyncpg.InterfaceError) as error:
        raise ConnectionError(str(error)) from error


def _storable(value: Any) -> Any:
    """PostgreSQL's text cannot hold NUL. What must stay exact is stored as JSON, which escapes it, or as bytes."""
    if isinstance(value, str):
        return value.replace("\0", "\N{REPLACEMENT CHARACTER}")
    return type(value)(map(_storable, value)) if isinstance(value, list | tuple) else value
