"""A server's settings in words, as `/setup` answers with them."""

import discord

from tercet_bot.discord.markdown import clip, plain
from tercet_bot.discord.places import Parent, lacking, lacking_for_thread, lacking_to_speak
from tercet_bot.jobs.budgets import Scope, budgets_of
from tercet_bot.jobs.rules import ChannelRules, Rules
from tercet_bot.settings import Settings

MAX_SHOWN_INSTRUCTION_UNITS = 100
MAX_SHOWN_MEMBERS = 10
SCOPES: dict[str, Scope] = {
    "each job": "job",
    "each member, a day": "member_day",
    "the server, a day": "server_day",
    "the server, a month": "server_month",
}


def overview(guild: discord.Guild, rules: Rules, settings: Settings) -> str:
    names = {role.id: plain(role.name) for role in guild.roles}
    dms = "off, until my operator sets `TERCET_DMS`" if not settings.dms else "on" if rules.dms else "off"
    lines = [
        f"**State**: {'paused' if rules.paused else 'taking jobs'}",
        f"**Channels**: {', '.join(f'<#{each}>' for each in rules.channels) or 'all'}",
        f"**Who may ask**: {', '.join(names.get(each, 'a deleted role') for each in rules.roles) or 'everyone'}",
        f"**Helpers**: {names.get(rules.helper_role or 0, 'none')}",
        f"**Staff notices**: {f'<#{rules.staff_channel}>' if rules.staff_channel else 'nowhere'}",
        f"**DMs**: {dms}",
        f"**Routing**: {', '.join(_chosen(rules)) or 'by each request'}",
        f"**Plan approval**: {'on' if rules.approve_plans else 'off'}",
        f"**Whole server kept to the local model**: {'on' if rules.local else 'off'}",
        f"**Blocked members**: {_blocked(rules)}",
        f"**Masked words**: {len(rules.blocked_words) or 'none'}",
        *(_channel_line(channel, own) for channel, own in rules.by_channel.items()),
        "**Budgets**",
        *_budget_lines(guild, rules, settings),
    ]
    return "\n".join([*_warnings(guild, rules), *lines])


def _blocked(rules: Rules) -> str:
    latest = rules.blocked_members[-MAX_SHOWN_MEMBERS:]
    more = f" and {rest} more" if (rest := len(rules.blocked_members) - len(latest)) else ""
    return ", ".join(f"<@{each}>" for each in latest) + more or "none"


def _budget_lines(guild: discord.Guild, rules: Rules, settings: Settings) -> list[str]:
    budgets = budgets_of(str(guild.id), settings, rules)
    return [
        f"- {name}: {' or '.join(each.amount(each.limit) for each in budgets if each.scope == scope)}"
        for name, scope in SCOPES.items()
    ]


def _chosen(rules: Rules | ChannelRules) -> list[str]:
    return [f"{plain(value)} {name}" for name, value in (("team", rules.team), ("effort", rules.effort)) if value]


def _channel_line(channel: int, own: ChannelRules) -> str:
    parts = _chosen(own)
    if own.local:
        parts.append("local model only")
    if own.offer:
        parts.append("offers a button")
    if own.instructions:
        parts.append(f"“{clip(plain(own.instructions), MAX_SHOWN_INSTRUCTION_UNITS)}”")
    return f"<#{channel}>: {', '.join(parts)}"


def _warnings(guild: discord.Guild, rules: Rules) -> list[str]:
    """Settings that cannot have the effect that a manager expects."""
    chosen = map(guild.get_channel, dict.fromkeys((*rules.channels, *rules.by_channel)))
    return [warning for each in chosen if isinstance(each, Parent) and (warning := _warning(each, rules))]


def _warning(channel: Parent, rules: Rules) -> str:
    if rules.channels and channel.id not in rules.channels:
        return f"⚠️ {channel.mention} has settings, but is not among my channels. `/setup channels` adds it."
    if isinstance(channel, discord.ForumChannel):
        missing = lacking(channel, view_channel=True, send_messages_in_threads=True)
    else:
        missing = lacking_for_thread(channel) and lacking_to_speak(channel)
    return f"⚠️ {missing}, so I cannot work there." if missing else ""
