"""A job's one live message: who is working on what, and how the checks stand."""

from collections.abc import Mapping, Sequence

from tercet_bot.discord.drawing.calls import call_lines
from tercet_bot.discord.drawing.outcome import code, duration, gist, headline
from tercet_bot.discord.markdown import clip, plain
from tercet_bot.discord.posts import Action, Button, Menu, Post
from tercet_bot.jobs.store import JobRecord
from tercet_bot.jobs.transcript import spend_line, title
from tercet_roles.artifacts import Pool, Recalled, Standing
from tercet_roles.brief import brief_of
from tercet_roles.events import Event, Held, Published, Started, Working
from tercet_roles.goals.results import deliverable
from tercet_roles.handoffs.agenda import Agenda
from tercet_roles.library import Team
from tercet_roles.result import Usage
from tercet_roles.routing.router import BUILT_IN_TEAMS
from tercet_roles.wording import counted, one_line
from tercet_tools.memory.notes import Note

MAX_SHOWN_CHECKS = 4
MAX_SHOWN_NOTICES = 4
MAX_NOTICE_UNITS = 240
MAX_AGENDA_UNITS = 800
MAX_SHOWN_NOTES = 3
MAX_NOTE_CHARS = 60
MAX_MENU_TEAMS = 25  # Discord's limit.


def card(
    job: JobRecord,
    events: Sequence[Event],
    usage: Usage,
    *,
    place: int | None,
    notes: Sequence[str],
    teams: Mapping[str, Team],
) -> Post:
    pool = pool_of(events)
    checks = [example.name for example in brief_of(job.request, deliverable(pool)).examples]
    lines = [_status(job, events, place)]
    if not job.result:
        lines += [
            clip(plain(agenda.listed(MAX_NOTE_CHARS)), MAX_AGENDA_UNITS) for _, agenda in pool.holding(Agenda)[-1:]
        ]
    standings = [standing for _, standing in pool.holding(Standing) if standing.checks]
    if standings and not job.result:
        last = standings[-1]
        lines.append(f"{last.passed} of {counted(last.checks, 'check')} passing after {counted(last.drafts, 'draft')}")
    if checks:
        more = [f"and {len(checks) - MAX_SHOWN_CHECKS} more"] if len(checks) > MAX_SHOWN_CHECKS else []
        lines += [
            f"Your {'example' if len(checks) == 1 else 'examples'}:",
            *map(code, checks[:MAX_SHOWN_CHECKS]),
            *more,
        ]
    if not job.result:  # The result repeats these.
        notices = dict.fromkeys([*job.request.unread, *(notice.text for notice in pool.of("notice"))])
        lines += [f"⚠️ {clip(plain(notice), MAX_NOTICE_UNITS)}" for notice in list(notices)[:MAX_SHOWN_NOTICES]]
    lines += call_lines(pool)
    lines += _from_memory([recalled.note for _, recalled in pool.holding(Recalled)])
    lines += [f"-# {note}" for note in notes]
    lines.append(f"-# {' · '.join(_small_print(job, events, usage))}")

    buttons = [Button("Transcript", Action("transcript", job.id))]
    if checks or (job.result and any(check.source == "person" for check in job.result.checks)):
        buttons.append(Button("Retract a check", Action("checks", job.id)))
    if job.result:
        buttons.append(Button("Delete", Action("delete", job.id)))
    else:
        buttons.insert(0, Button("Stop", Action("stop", job.id), "danger"))
    bare = [gist(job.result) if job.result else "⏳ **Working**…", *(f"-# {note}" for note in notes)]
    return Post("\n".join(lines), rows=[buttons, [_team_menu(job, teams)]], gist="\n".join(bare))


def pool_of(events: Sequence[Event]) -> Pool:
    return Pool(event.artifact for event in events if isinstance(event, Published))


def _team_menu(job: JobRecord, teams: Mapping[str, Team]) -> Menu:
    """Built-in teams come first in a library. Those without examples are not for members to pick."""
    others = [name for name in teams if name != job.request.team or "team" in job.request.open]
    offered = [name for name in others if teams[name].examples or name not in BUILT_IN_TEAMS][:MAX_MENU_TEAMS]
    options = {name: ": ".join(filter(None, (name, teams[name].description))) for name in offered}
    return Menu("Switch team", Action("switch", job.id), options)


def _status(job: JobRecord, events: Sequence[Event], place: int | None) -> str:
    if job.result:
        return headline(job.result)
    if job.state == "waiting":
        return "💬 **Waiting for your answer**"
    if isinstance(held := next((event for event in reversed(events) if not isinstance(event, Started)), None), Held):
        when = f"<t:{int(held.until)}:R>" if held is events[-1] else "now"
        return f"⏸️ **On hold.** {held.reason} I try again {when}."
    if place:
        return f"🕒 **Queued**, number {place} in line"
    working = next((event for event in reversed(events) if isinstance(event, Working)), None)
    return f"⏳ **{plain(title(working.role))}** is {plain(working.doing)}…" if working else "⏳ **Starting**…"


def _from_memory(used: Sequence[Note]) -> list[str]:
    shown = [(note.kind, note.title or note.text.partition("\n")[0].removeprefix("Asked: ")) for note in used]
    shown = list(dict.fromkeys((kind, "yours" if kind == "preference" else text) for kind, text in shown))
    lines = [f"-# 🧠 {plain(kind.capitalize())}: {plain(one_line(text, MAX_NOTE_CHARS))}" for kind, text in shown]
    more = [f"-# and {len(lines) - MAX_SHOWN_NOTES} more, in the transcript"] if len(lines) > MAX_SHOWN_NOTES else []
    return [*lines[:MAX_SHOWN_NOTES], *more]


def _small_print(job: JobRecord, events: Sequence[Event], usage: Usage) -> list[str]:
    is_open = "team" in job.request.open and not (job.result or job.request.earlier)
    parts = ["choosing a team"] if is_open else [f"{plain(job.request.team)} team", job.request.effort]
    if job.result:
        parts.append(f"took {duration((job.ended or job.created) - job.created)}")
    else:
        parts.append(f"asked <t:{int(job.created)}:R>")  # The client keeps this current, with no edit.
    if usage.calls:
        parts.append(spend_line(usage))
    if any(isinstance(event, Started) and event.resumed for event in events):
        parts.append("resumed after a restart")
    return parts
