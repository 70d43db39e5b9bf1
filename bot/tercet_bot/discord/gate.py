"""The one gate: mentions, commands, buttons and forms all ask here who may do what."""

from contextlib import suppress
from dataclasses import dataclass

import discord

from tercet_bot.discord.floods import Floods
from tercet_bot.discord.markdown import plain
from tercet_bot.discord.places import Channel, Person, parent_of
from tercet_bot.discord.portal import Application
from tercet_bot.jobs import audit
from tercet_bot.jobs.app import App
from tercet_bot.jobs.rules import ChannelRules, Rules
from tercet_bot.jobs.store import JobRecord
from tercet_tools.errors import InputError
from tercet_tools.values import Value

MAX_SERVERS_TRIED_FOR_DM = 20


class Unserved(InputError):
    """The bot does not work for this server, so a mention gets no answer at all."""


class Approval(Value):
    """A public application's owner has agreed to serve this server."""

    approved: bool = False


@dataclass(frozen=True)
class Pass:
    """Shows that a member was let in. Nothing is read or started without one."""

    member: Person
    channel: Channel
    server: str  # Whose rules and budgets apply.
    rules: Rules

    @property
    def here(self) -> ChannelRules:
        parent = parent_of(self.channel)
        return self.rules.of_channel(parent.id) if parent else ChannelRules()

    @property
    def is_manager(self) -> bool:
        return isinstance(self.member, discord.Member) and self.member.guild_permissions.manage_guild

    def is_local(self, channel: Channel) -> bool:
        """Whether only the local model may see what is said there."""
        parent = parent_of(channel)
        return self.rules.keeps_local(str(parent.id) if parent else "")

    def owns(self, job: JobRecord) -> bool:
        return str(self.member.id) in (job.request.author, *job.request.partners)

    def may_steer(self, job: JobRecord) -> bool:
        roles = self.member.roles if isinstance(self.member, discord.Member) else ()
        return self.owns(job) or self.is_manager or any(role.id == self.rules.helper_role for role in roles)

    def check_steering(self, job: JobRecord) -> None:
        if not self.may_steer(job):
            raise InputError("Only the requester, managers and helpers can steer this job. `/team` starts your own.")

    def check_deleting(self, job: JobRecord) -> None:
        moderator = (
            isinstance(self.member, discord.Member) and self.channel.permissions_for(self.member).manage_messages
        )
        if not (self.owns(job) or self.is_manager or moderator):
            raise InputError("Only the requester or a moderator can delete this job's messages.")


class Gate:
    def __init__(self, app: App, client: discord.Client, application: Application) -> None:
        self._app, self._client, self._application = app, client, application
        self.floods = Floods(app.settings)

    async def admit(
        self,
        member: Person,
        channel: object,
        *,
        managing: bool = False,
        approving: bool = False,
        own_data: bool = False,
        counts: bool = True,
    ) -> Pass:
        """Raises InputError with the reason. A manager who is `managing` gets past the server's own rules.

        So does anyone who asks about their `own_data`, even where the bot does not serve. What nobody chose to send,
        such as each letter of an option, is no action that `counts` towards a flood.
        """
        if not isinstance(channel, Channel):
            raise InputError("I cannot work here. Ask in a channel of a server that I am in.")
        if own_data:
            self.floods.check(member.id)
            server = str(channel.guild.id) if channel.guild else ""
            return Pass(member, channel, server, await self._app.servers.get(server, Rules))
        if isinstance(channel, discord.DMChannel):
            self.floods.check(member.id, counts=counts)
            if managing:
                raise InputError("Run this in the server that you manage.")
            return await self._admit_to_dm(member, channel)
        parent = parent_of(channel)
        if parent is None or not isinstance(member, discord.Member):
            raise Unserved("I cannot see this channel. A manager can give me View Channel here.")
        await self._check_served(channel.guild, member, approving=approving)
        self.floods.check(member.id, counts=counts)
        server = str(channel.guild.id)
        admitted = Pass(member, channel, server, await self._app.servers.get(server, Rules))
        if managing and not admitted.is_manager:
            raise InputError("Only managers can do that: it needs the Manage Server permission.")
        if not managing:
            _check_member(admitted.rules, member)
            _check_channel(admitted.rules, parent.id, member)
        return admitted

    def would_admit(self, member: Person, channel: discord.TextChannel) -> bool:
        """A forecast that reads no SQL, and is good only for a reaction. False if the rules are not known yet."""
        server, peek = str(channel.guild.id), self._app.servers.peek
        rules, approval = peek(server, Rules), peek(server, Approval)
        if not (rules and isinstance(member, discord.Member) and self._is_served(channel.guild, approval)):
            return False
        try:
            _check_member(rules, member)
            _check_channel(rules, channel.id, member)
        except InputError:
            return False
        return not (rules.paused or self.floods.is_over(member.id))

    async def serves(self, guild: discord.Guild) -> bool:
        needs_approval = self._application.public and not self._app.settings.servers
        return self._is_served(guild, await self._app.servers.get(str(guild.id), Approval) if needs_approval else None)

    def _is_served(self, guild: discord.Guild, approval: Approval | None) -> bool:
        if listed := self._app.settings.servers:
            return guild.id in listed
        return not self._application.public or bool(approval and approval.approved)

    async def _check_served(self, guild: discord.Guild, member: discord.Member, *, approving: bool) -> None:
        if await self.serves(guild):
            return
        if self._app.settings.servers:
            raise Unserved("I do not serve this server. My operator can add its id to TERCET_SERVERS.")
        if not (approving and member.id in self._application.owners):
            raise Unserved("I do not serve this server yet. My owner can approve it by running `/setup show` here.")
        await self._app.servers.change(str(guild.id), Approval, lambda _: Approval(approved=True))
        await audit.record(self._app.database, str(guild.id), str(member.id), "approval", "approved this server")

    async def _admit_to_dm(self, user: Person, channel: discord.DMChannel) -> Pass:
        """A DM is paid for by the first served server that would let the member in, a paused one last."""
        if not self._app.settings.dms:
            raise InputError("I do not take direct messages. Mention me in a server.")
        for guild, rules in (await self._open_to_dms())[:MAX_SERVERS_TRIED_FOR_DM]:
            with suppress(discord.NotFound, InputError):
                _check_member(rules, await guild.fetch_member(user.id))
                return Pass(user, channel, str(guild.id), rules)
        raise InputError("None of your servers lets you ask me by direct message. Mention me in one of them.")

    async def _open_to_dms(self) -> list[tuple[discord.Guild, Rules]]:
        served = [guild for guild in self._client.guilds if await self.serves(guild)]
        ruled = [(guild, await self._app.servers.get(str(guild.id), Rules)) for guild in served]
        return sorted(((guild, rules) for guild, rules in ruled if rules.dms), key=lambda each: each[1].paused)


def _check_channel(rules: Rules, channel: int, member: discord.Member) -> None:
    if rules.channels and channel not in rules.channels:
        listed = filter(None, map(member.guild.get_channel, rules.channels))
        visible = ", ".join(each.mention for each in listed if each.permissions_for(member).view_channel)
        fix = f"Ask in {visible}." if visible else "A manager can allow it with `/setup channels`."
        raise InputError(f"I do not work in this channel. {fix}")


def _check_member(rules: Rules, member: discord.Member) -> None:
    if member.guild_permissions.manage_guild:
        return
    if member.id in rules.blocked_members:
        raise InputError("This server's managers have blocked you from using me. `/privacy` still works.")
    if rules.roles and not any(role.id in rules.roles for role in member.roles):
        names = [plain(role.name) for each in rules.roles if (role := member.guild.get_role(each))]
        raise InputError(f"You need a role to use me here: {' or '.join(names) or 'ask a manager which'}.")
