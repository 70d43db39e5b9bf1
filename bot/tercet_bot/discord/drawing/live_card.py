"""Keeps a job's card current, without editing it more often than Discord likes."""

import asyncio
from collections.abc import Coroutine, Mapping, Sequence
from contextlib import suppress
from typing import Any

from tercet_bot.discord.drawing.card import card
from tercet_bot.discord.drawing.outbox import Gone, Outbox
from tercet_bot.discord.places import lacking_to_speak
from tercet_bot.discord.posts import Post
from tercet_bot.discord.send import is_passing
from tercet_bot.jobs.custom import library_of
from tercet_roles.events import Event, Working
from tercet_roles.library import Team

CARD = "card"
CARD_GAP_S = 2.0
MAX_LANDING_S = 2.0


class LiveCard:
    def __init__(self, outbox: Outbox, events: Sequence[Event]) -> None:
        """`events` grows as the job goes on."""
        self._outbox, self._front, self._events = outbox, outbox.front, events
        self._shown: Post | None = None
        self._next_edit = 0.0
        self._teams: Mapping[str, Team] = {}

    async def post(self) -> None:
        """The job is held back until now, so that nothing is spent where nothing can be shown."""
        delivery = self._outbox.delivery
        if CARD in delivery.messages:
            return
        with self._outbox.best_effort("the card"):
            post, _ = await self._draw()
            await self._show(post)
        if CARD not in self._outbox.delivery.messages and (missing := lacking_to_speak(await self._outbox.channel())):
            raise Gone(missing)
        await self._front.app.jobs.hold(self._outbox.job.id, delivery.hold_s)

    async def keep_current(self) -> None:
        """Runs until cancelled. It leaves the verdict to `finish`, since the result goes first."""
        drawn = None
        while True:
            await asyncio.sleep(CARD_GAP_S)
            now = len(self._events), self._front.scheduler.places.get(self._outbox.job.id)
            # After other events, the job's state may change without a further one.
            if now == drawn and (not self._events or isinstance(self._events[-1], Working)):
                continue
            try:
                await self._redraw(ended=False)
                drawn = now
            except Exception as error:
                if not is_passing(error):
                    raise

    async def finish(self) -> None:
        await asyncio.sleep(self._next_edit - asyncio.get_running_loop().time())
        await self._redraw(ended=True)

    async def _redraw(self, *, ended: bool) -> None:
        with self._outbox.best_effort("the card"):
            post, has_ended = await self._draw()
            if has_ended == ended and post != self._shown:
                await self._front.pace.edit()
                await _let_land(self._show(post))

    async def _show(self, post: Post) -> None:
        """A card that is refused is shown bare, so that it keeps its buttons and does not stick."""
        try:
            for form in (post, Post(post.gist, rows=post.rows)):
                with self._outbox.best_effort("the card"):
                    await self._put(form)
                    break
        except BaseException:
            self._note(None)  # It may have been stored or not.
            raise
        self._note(post)

    async def _put(self, post: Post) -> None:
        delivery = self._outbox.delivery
        if CARD in delivery.messages:
            await self._outbox.edit(CARD, post)
            return
        anchor = delivery.anchor
        await self._outbox.send(
            CARD, post, reply_to=anchor.message if anchor and anchor.channel == delivery.channel else None
        )

    async def _draw(self) -> tuple[Post, bool]:
        """The card as it should be, and whether the job has ended."""
        app = self._front.app
        job = await app.jobs.get(self._outbox.job.id)
        usage, _ = await app.ledger.usage(job.id)
        place, notes = self._front.scheduler.places.get(job.id), self._outbox.delivery.notes
        self._teams = self._teams or (await library_of(app, job.server)).teams
        post = await asyncio.to_thread(
            card, job, tuple(self._events), usage, place=place, notes=notes, teams=self._teams
        )
        return post, job.result is not None

    def _note(self, shown: Post | None) -> None:
        self._shown, self._next_edit = shown, asyncio.get_running_loop().time() + CARD_GAP_S


async def _let_land(edit: Coroutine[Any, Any, None]) -> None:
    """An edit that is cut short could overtake the next one, and can block discord.py's rate limiter for 30 s."""
    task = asyncio.create_task(edit)
    try:
        await asyncio.shield(task)
    except asyncio.CancelledError:
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(task, return_exceptions=True), MAX_LANDING_S)
        raise
