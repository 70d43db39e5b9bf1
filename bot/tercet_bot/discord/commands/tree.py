"""The command tree: its gate, its one error handler, and its sync."""

import hashlib
import json
from contextlib import suppress

import discord
from discord import app_commands

from tercet_bot.discord.front import Front, explain
from tercet_bot.discord.gate import Pass
from tercet_bot.discord.posts import Post
from tercet_bot.discord.send import patiently
from tercet_tools.errors import InputError
from tercet_tools.values import Value

FOR_MANAGERS = ("setup", "doctor", "role")


class SyncedCommands(Value):
    digest: str = ""


class Tree(app_commands.CommandTree):
    def __init__(self, front: Front) -> None:
        super().__init__(
            front.client,
            allowed_contexts=app_commands.AppCommandContext(guild=True, dm_channel=True, private_channel=False),
            allowed_installs=app_commands.AppInstallationType(guild=True, user=False),
        )
        self._front = front

    async def interaction_check(self, interaction: discord.Interaction, /) -> bool:
        if not self._front.is_first_sight(interaction):
            return False
        name = interaction.command.qualified_name.split()[0] if interaction.command else ""
        chosen = interaction.type is not discord.InteractionType.autocomplete
        try:
            admitted = await self._front.gate.admit(
                interaction.user,
                interaction.channel,
                managing=name in FOR_MANAGERS,
                approving=chosen and name == "setup",
                own_data=name == "privacy",
                counts=chosen,
            )
        except InputError as error:
            if chosen:
                await report(self._front, interaction, error)
            return False
        interaction.extras["admitted"] = self._front, admitted
        return True

    async def on_error(self, interaction: discord.Interaction, error: app_commands.AppCommandError, /) -> None:
        await report(self._front, interaction, error.__cause__ or error)

    async def sync_if_changed(self) -> None:
        """Discord rations changes to commands, and a crash loop would use the ration up."""
        definitions = json.dumps([command.to_dict(self) for command in self.get_commands()], sort_keys=True)
        now = SyncedCommands(digest=hashlib.sha256(definitions.encode()).hexdigest())
        servers, key = self._front.app.servers, f"application-{self._front.application.id}"
        if await servers.get(key, SyncedCommands) != now:
            await patiently(self.sync)
            await servers.change(key, SyncedCommands, lambda _: now)


def admission(interaction: discord.Interaction) -> tuple[Front, Pass]:
    """A command gets the front only together with its member's pass."""
    admitted: tuple[Front, Pass] = interaction.extras["admitted"]
    return admitted


async def report(front: Front, interaction: discord.Interaction, error: BaseException) -> None:
    text = explain(error)
    with suppress(discord.HTTPException):  # The interaction may have expired, and then nobody can be told.
        await front.sender.respond(interaction, Post(text))
