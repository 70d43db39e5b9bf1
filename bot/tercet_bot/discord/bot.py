"""Hands each of Discord's events to the part that deals with it."""

import asyncio
import logging

import discord

from tercet_bot.discord.asking.catching_up import Listener
from tercet_bot.discord.asking.mentions import Mentions
from tercet_bot.discord.commands import COMMANDS
from tercet_bot.discord.commands.tree import Tree, report
from tercet_bot.discord.connection import Connection
from tercet_bot.discord.drawing.courier import dispatch
from tercet_bot.discord.front import Front
from tercet_bot.discord.housekeeping import keep_house, on_removed
from tercet_bot.discord.places import channel_name, origin_of
from tercet_bot.discord.portal import Application
from tercet_bot.discord.presses import on_press
from tercet_bot.discord.send import FAILURES
from tercet_bot.discord.teaching import forget_deleted
from tercet_bot.discord.watching import on_duty
from tercet_bot.jobs.app import App
from tercet_bot.jobs.retention import mark_present
from tercet_roles.request import Stop
from tercet_tools.errors import InputError, ServiceError
from tercet_tools.store.faults import until_stored

log = logging.getLogger(__name__)

MAX_THREAD_JOBS = 100
PRESSES = (discord.InteractionType.component, discord.InteractionType.modal_submit)


class Bot:
    def __init__(self, app: App, client: Connection, application: Application) -> None:
        self._client = client
        self.front = Front(app, client, application)
        self._mentions = Mentions(self.front)
        self._listener = Listener(self.front, self._mentions)
        self._tree = Tree(self.front)
        for command in COMMANDS:
            self._tree.add_command(command)
        self._setting_up = self.front.spawn(self._set_up())
        client.hand_to(self, self._tree)

    async def _set_up(self) -> None:
        await self._client.logged_in.wait()
        self.front.spawn(self._listener.keep_saved())
        self.front.spawn(self.front.personas.upload_avatars())
        self.front.spawn(keep_house(self.front))
        try:
            await self._tree.sync_if_changed()
        except FAILURES as error:
            log.warning("The slash commands could not be registered, and are tried at the next start: %s", error)

    async def on_ready(self) -> None:
        self.front.spawn(self._on_ready())

    async def _on_ready(self) -> None:
        for job in await until_stored(self.front.deliveries.unfinished):
            dispatch(self.front, job, resumed=True)
        await asyncio.wait([self._setting_up])
        guilds = self._client.guilds
        served = [guild for guild in guilds if await self.front.gate.serves(guild)]
        log.info("Connected as %s. Servers served: %d of %d.", self._client.user, len(served), len(guilds))
        if not served:
            log.warning(
                "No server is served. `tercet doctor` says why. Invite link: %s", self.front.application.invite_url
            )

    async def on_guild_available(self, guild: discord.Guild) -> None:
        self.front.spawn(self._listener.catch_up(guild))

    async def on_guild_join(self, guild: discord.Guild) -> None:
        self.front.spawn(mark_present(self.front.app, [str(guild.id)]))

    async def on_guild_remove(self, guild: discord.Guild) -> None:
        self.front.spawn(on_removed(self.front, str(guild.id)))

    async def on_message(self, message: discord.Message) -> None:
        self.front.personas.overhear(message)
        self.front.spawn(self._listener.on_message(message))

    async def on_raw_message_edit(self, event: discord.RawMessageUpdateEvent) -> None:
        self.front.spawn(self._mentions.on_edit(event.message))

    async def on_raw_message_delete(self, event: discord.RawMessageDeleteEvent) -> None:
        self.front.spawn(forget_deleted(self.front, event.guild_id, event.channel_id, [origin_of(event.message_id)]))

    async def on_raw_bulk_message_delete(self, event: discord.RawBulkMessageDeleteEvent) -> None:
        deleted = [origin_of(message) for message in event.message_ids]
        self.front.spawn(forget_deleted(self.front, event.guild_id, event.channel_id, deleted))

    async def on_guild_channel_delete(self, channel: discord.abc.GuildChannel) -> None:
        self.front.spawn(forget_deleted(self.front, channel.guild.id, channel.id, [channel_name(channel.id)]))

    async def on_raw_thread_delete(self, event: discord.RawThreadDeleteEvent) -> None:
        self.front.spawn(forget_deleted(self.front, event.guild_id, event.thread_id, [channel_name(event.thread_id)]))
        jobs = self.front.app.jobs
        for job in await jobs.latest(MAX_THREAD_JOBS, thread=str(event.thread_id), active=True):
            await jobs.post(job.id, Stop(author=""))

    async def on_interaction(self, interaction: discord.Interaction) -> None:
        if interaction.type in PRESSES and self.front.is_first_sight(interaction):
            self.front.spawn(self._press(interaction))

    async def _press(self, interaction: discord.Interaction) -> None:
        try:
            await on_press(self.front, interaction)
        except Exception as error:
            await report(self.front, interaction, error)


async def run_bot(app: App, client: Connection, application: Application) -> None:
    """Serves until it is cancelled. Jobs that are under way then resume at the next start."""
    async with on_duty(app, client):
        bot = Bot(app, client, application)
        work = [bot.front.spawn(bot.front.scheduler.run()), client.running]
        try:
            done, _ = await asyncio.wait(work, return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
        except (discord.LoginFailure, discord.PrivilegedIntentsRequired, discord.ConnectionClosed) as error:
            raise InputError(f"Discord ended the connection for good ({error}). `tercet doctor` says why.") from error
        except FAILURES as error:
            raise ServiceError(f"Discord failed while the bot logged in ({error}). Start it again.") from error
        finally:
            await client.hang_up()
            await bot.front.close()
