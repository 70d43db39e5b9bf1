"""The parts of the Discord front that its handlers share."""

import asyncio
import logging
from collections import deque
from collections.abc import Coroutine
from typing import Any
from weakref import WeakValueDictionary

import discord

from tercet_bot.discord.deliveries import Deliveries
from tercet_bot.discord.drawing.pace import Pace
from tercet_bot.discord.gate import Gate
from tercet_bot.discord.masks import Masks
from tercet_bot.discord.personas import Personas
from tercet_bot.discord.portal import Application
from tercet_bot.discord.send import Sender
from tercet_bot.discord.staff import Staff
from tercet_bot.jobs.app import App
from tercet_bot.jobs.runner import OUR_FAULT
from tercet_bot.machines.choosing import scheduler_for
from tercet_tools.errors import TercetError

log = logging.getLogger(__name__)

MAX_REMEMBERED_INTERACTIONS = 1000


class Front:
    def __init__(self, app: App, client: discord.Client, application: Application) -> None:
        self.app, self.client, self.application = app, client, application
        self.scheduler = scheduler_for(app)
        self.gate = Gate(app, client, application)
        self.sender = Sender(Masks(app))
        self.personas = Personas(client, self.sender)
        self.staff = Staff(app, client, self.sender)
        self.deliveries = Deliveries(app.database)
        self.pace = Pace()
        self.couriers: dict[str, asyncio.Task[None]] = {}
        self.trying: set[str] = set()  # Members whose "Try it" is running.
        self.minding_data: set[str] = set()  # Members whose export or deletion is under way.
        self._workspaces: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._interactions: deque[int] = deque(maxlen=MAX_REMEMBERED_INTERACTIONS)
        self._tasks: set[asyncio.Task[None]] = set()

    def is_first_sight(self, interaction: discord.Interaction) -> bool:
        """The gateway can deliver an event twice."""
        if interaction.id in self._interactions:
            return False
        self._interactions.append(interaction.id)
        return True

    def turn_on(self, workspace: str) -> asyncio.Lock:
        """Held while a follow-up starts, so that two presses at once cannot each find the workspace free."""
        return self._workspaces.setdefault(workspace, asyncio.Lock())

    def opening(self, thread: int) -> asyncio.Lock:
        """Held from before a thread exists until its job is stored, so that a quick message there finds the job."""
        return self.turn_on(f"thread-{thread}")

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Runs `work` beside the caller, until it ends or the front closes."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._ended)
        return task

    async def close(self) -> None:
        while self._tasks:
            for task in self._tasks:
                task.cancel()
            await asyncio.wait(self._tasks)

    def _ended(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and task.exception():
            log.error("A task of the Discord front failed.", exc_info=task.exception())


def explain(error: BaseException) -> str:
    """The one line that a member gets for any error. The operator gets the rest in the log."""
    if isinstance(error, TercetError):
        return error.public
    if isinstance(error, discord.HTTPException):
        log.warning("Discord refused a request: %s", error)
        return "Discord refused something that I tried. Ask again; a manager can check my permissions with `/doctor`."
    log.error("A request from Discord met a fault in Tercet itself.", exc_info=error)
    return OUR_FAULT
