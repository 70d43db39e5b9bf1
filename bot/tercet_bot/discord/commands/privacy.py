"""`/privacy`: what is kept, for how long and who sees it, with the buttons that act on it."""

import discord
from discord import app_commands

from tercet_bot.discord.commands.tree import admission
from tercet_bot.discord.gate import Pass
from tercet_bot.discord.markdown import plain
from tercet_bot.discord.posts import Action, Button, Post
from tercet_bot.discord.send import acknowledge
from tercet_bot.jobs.confining import providers
from tercet_bot.jobs.members import are_remembered
from tercet_bot.settings import Settings

STATEMENT = """**What I keep**
- Jobs: your request and files, the messages that it drew on, the team's work, and your 👍 or 👎. {jobs}
- Notes: {notes}
- Your id, with what you spent in the last day, and in the audit log if you approve or delete something.
Keys that I recognise are masked first. {grace:g} days after a server removes me, its data is deleted.
**Who sees it**
Discord, my operator, and whoever can read the channel. {models}"""
SEARCHES = " A team that searches the web sends words of your request to a search engine."
NOTES = "a summary of each job and its passing code, as long as the job. What you teach me stays until forgotten."


@app_commands.command(description="See what is kept about you, export or delete it, or opt out of memory")
async def privacy(interaction: discord.Interaction) -> None:
    front, admitted = admission(interaction)
    await acknowledge(interaction, thinking=True)
    settings, remembered = front.app.settings, await are_remembered(front.app.servers, [admitted.member.id])
    days = settings.retention_days
    text = STATEMENT.format(
        jobs=f"They go {days:g} days after the last follow-up." if days else "They stay until they are deleted.",
        notes=NOTES if remembered else "none of yours, as you have opted out of memory.",
        grace=settings.removal_grace_days,
        models=_models(admitted, settings) + SEARCHES * settings.web.is_on,
    )
    policy = f"\nPolicy and contact: <{settings.privacy_url}>" if settings.privacy_url else ""
    memory = ("Opt out of memory", "out") if remembered else ("Opt in to memory", "in")
    buttons = [("Export my data", "export"), memory, ("Delete my data", "delete")]
    row = [Button(label, Action("privacy", "", what)) for label, what in buttons]
    await front.sender.respond(interaction, Post(text + policy, rows=[row]))


def _models(admitted: Pass, settings: Settings) -> str:
    if settings.temporal_address and settings.default_model.api == "embedded" and not settings.model:
        return "Workers run the jobs, and I was not told their model. My operator can say whether a provider sees them."
    hosts = providers(settings)
    if not hosts:
        return "The model runs on my operator's own machine, so no model provider does."
    sent = f"sent to the model provider at {' or '.join(map(plain, hosts))}."
    if admitted.is_local(admitted.channel):
        return f"This place is kept to my operator's own model. Jobs from places that are not are {sent}"
    return f"A job's text, files and recalled notes are {sent}"
