"""`/doctor`. The gate keeps it for managers, whatever a server's command permissions say."""

import discord
from discord import app_commands

from tercet_bot.discord.commands.tree import admission
from tercet_bot.discord.markdown import plain
from tercet_bot.discord.places import lacking
from tercet_bot.discord.portal import NEEDED_PERMISSIONS
from tercet_bot.discord.posts import Post
from tercet_bot.discord.send import acknowledge
from tercet_bot.health import examine
from tercet_bot.machines.errands import have_done

STATES = {"ok": "✅", "warning": "⚠️", "fault": "❌"}


@app_commands.command(description="Check the model, the sandbox, the memory and my permissions here")
@app_commands.guild_only()
@app_commands.default_permissions(manage_guild=True)
async def doctor(interaction: discord.Interaction) -> None:
    front, admitted = admission(interaction)
    await acknowledge(interaction, thinking=True)
    toolbox, server = front.app.tools.toolbox, str(interaction.guild_id)
    others = {f"service {name}" for name in front.app.settings.services if not toolbox.serves(name, server)}
    lines = [
        f"{STATES[each.state]} **{each.name.capitalize()}**: {plain(each.public)}"
        for each in await have_done(front.app, examine)
        if each.name not in others
    ]
    missing = lacking(admitted.channel, **{name: True for name, needed in NEEDED_PERMISSIONS if needed})
    fix = f"⚠️ **Permissions**: {missing}. Grant that in the channel's settings."
    lines.append(fix if missing else "✅ **Permissions**: I have all that I need in this channel.")
    if not front.application.message_content:
        lines.append("⚠️ **Message Content** is off: I read only what mentions me. My operator can turn it on.")
    await front.sender.respond(interaction, Post("\n".join(lines)))
