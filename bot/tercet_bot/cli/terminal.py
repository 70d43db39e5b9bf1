"""Runs jobs in the foreground: draws their events, and puts their questions to whoever is at the keyboard."""

import asyncio
import textwrap
from collections.abc import Coroutine, Iterator
from contextlib import AsyncExitStack, contextmanager, suppress
from typing import Any, TypeVar

import click

from tercet_bot.cli.locks import Taken, job_lock
from tercet_bot.cli.output import say
from tercet_bot.jobs.app import App
from tercet_bot.jobs.runner import run_job
from tercet_bot.jobs.store import JobRecord
from tercet_bot.jobs.transcript import title
from tercet_bot.settings import Settings
from tercet_bot.startup import open_app
from tercet_roles.artifacts import Standing, Words
from tercet_roles.events import Asked, Event, Published, Working
from tercet_roles.handoffs.agenda import Agenda
from tercet_roles.handoffs.call import Called
from tercet_roles.request import Answer, Entry, Request, Steer, Stop
from tercet_roles.result import Result
from tercet_roles.wording import counted, one_line
from tercet_tools.errors import InputError, ServiceError
from tercet_tools.place import TERMINAL
from tercet_tools.store.faults import StoreError

T = TypeVar("T")

AUTHOR = "terminal"
MAX_JOBS_SEARCHED = 20


class Interrupted(ServiceError):
    """The database failed under a job, which can be resumed."""

    def __init__(self, job: str, cause: StoreError) -> None:
        super().__init__(f"{cause} Then `tercet ask --resume {job}` carries on.")
        self.job = job


class Terminal:
    """The event loop runs only while a job does, so reading the keyboard blocks nothing."""

    def __init__(self, runner: asyncio.Runner, app: App) -> None:
        self.app = app
        self._runner = runner
        self._seen = 0
        self._asked: Asked | None = None

    def wait_for(self, work: Coroutine[Any, Any, T]) -> T:
        return self._runner.run(work)

    def run(self, request: Request) -> tuple[str, Result]:
        """Ctrl-C stops the job, and what exists is still delivered. The same request resumes an interrupted job."""
        jobs = self.app.jobs
        self.app.tools.library.team(request.team)
        unrouted = request.model_dump(include={"open", *request.open})  # The stored one holds what routing chose.
        for record in self._unfinished():
            if (
                record.request.text == request.text
                and self.wait_for(jobs.request(record)).model_copy(update=unrouted) == request
            ):
                with suppress(Taken):
                    return self._see_through(record.id, attended=request.attended)
        return self._see_through(self.wait_for(jobs.submit(request)) or "", attended=request.attended)

    def resume(self, job: str, *, attended: bool) -> tuple[str, Result]:
        """With no id, the latest job that was interrupted. One that has ended gives its result again."""
        if job:
            if self.wait_for(self.app.jobs.get(job)).server != TERMINAL.server:
                raise InputError(f"Job {job} was asked for in Discord. `tercet serve` resumes it.")
            return self._see_through(job, attended=attended)
        for record in self._unfinished():
            with suppress(Taken):
                return self._see_through(record.id, attended=attended)
        raise InputError("No job of this terminal was interrupted. `tercet jobs list` shows them all.")

    def _unfinished(self) -> list[JobRecord]:
        return self.wait_for(self.app.jobs.latest(MAX_JOBS_SEARCHED, server=TERMINAL.server, active=True))

    def _see_through(self, job: str, *, attended: bool) -> tuple[str, Result]:
        self._seen, self._asked = 0, None
        with job_lock(self.app.settings.home, job):
            if self.wait_for(self.app.jobs.get(job)).state in ("running", "waiting"):
                say(f"Resuming job {job}.", err=True, bold=True)
            try:
                self._until_ended(job, attended=attended)
            except StoreError as error:
                raise Interrupted(job, error) from error
        return job, self.wait_for(self.app.jobs.result(job))

    def _until_ended(self, job: str, *, attended: bool) -> None:
        while self.wait_for(self.app.jobs.get(job)).state != "ended":
            try:
                self.wait_for(self._work(job))
                if self._asked and self.wait_for(self.app.jobs.get(job)).state == "waiting":
                    self.wait_for(self.app.jobs.post(job, (_answer if attended else _default)(self._asked)))
            except (KeyboardInterrupt, click.Abort):
                self.wait_for(self.app.jobs.post(job, Stop(author=AUTHOR)))

    async def _work(self, job: str) -> None:
        async def follow() -> None:
            async for _ in self.app.jobs.bell.changes(job):
                await self._draw(job)

        following = asyncio.create_task(follow())
        try:
            await run_job(self.app, job)
        finally:
            following.cancel()
        await self._draw(job)

    async def _draw(self, job: str) -> None:
        for event in await self.app.jobs.events(job, self._seen):
            self._seen += 1
            self._asked = event if isinstance(event, Asked) else self._asked
            _show(event)


@contextmanager
def open_terminal(settings: Settings) -> Iterator[Terminal]:
    with asyncio.Runner() as runner:
        opened = AsyncExitStack()
        try:
            yield Terminal(runner, runner.run(opened.enter_async_context(open_app(settings))))
        finally:
            runner.run(opened.aclose())


def _show(event: Event) -> None:
    if isinstance(event, Working) and event.role != "sandbox":
        say(f"{title(event.role)}: {event.doing}…", err=True, bold=True)
    elif isinstance(event, Published):
        artifact = event.artifact
        match artifact.body:
            case Words(examples=examples) if examples:
                lines = [f"Read {counted(len(examples), 'example')}:", *(f"  {each.name}" for each in examples)]
                say("\n".join(lines), err=True)
            case Standing(drafts=drafts, passed=passed, checks=checks) if checks:
                which = f"the best of {drafts} drafts" if drafts > 1 else "the draft"
                say(f"Sandbox: {which} passes {passed} of {counted(checks, 'check')}.", err=True, bold=True)
                _aside(artifact.text)
            case Called() as called:
                _aside(f"{called.tool} {one_line(called.asked, 100)} → {one_line(called.outcome, 100)}")
            case _ if artifact.kind == "route":
                say(artifact.text, err=True, bold=True)
            case _ if artifact.kind == "note":
                say(f"Recalled: {one_line(artifact.text, 100)}", err=True, dim=True)
            case None | Agenda() if artifact.role and artifact.kind != "answer":
                _aside(artifact.text)


def _aside(text: str) -> None:
    if text:
        say(textwrap.indent(text, "  "), err=True, dim=True)


def _default(asked: Asked) -> Entry:
    return Answer(author=AUTHOR, question=asked.question, option=asked.default)


def _answer(asked: Asked) -> Entry:
    say("\n".join([asked.text, *(f"  {number}. {option}" for number, option in enumerate(asked.options, 1))]), err=True)
    typed = click.prompt("A number, or your own words", default=str(asked.default + 1), err=True).strip()
    if typed in [str(number) for number in range(1, len(asked.options) + 1)]:
        return Answer(author=AUTHOR, question=asked.question, option=int(typed) - 1)
    return Steer(author=AUTHOR, text=typed)
