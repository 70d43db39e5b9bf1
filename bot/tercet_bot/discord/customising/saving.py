"""Every change to a server's roles and teams passes through here, and enters its audit log."""

import asyncio
from collections.abc import Collection, Sequence
from pathlib import Path

from tercet_bot.discord.front import Front
from tercet_bot.discord.gate import Pass
from tercet_bot.discord.posts import Post
from tercet_bot.jobs import audit
from tercet_bot.jobs.custom import change_custom, custom_of, frame_of
from tercet_roles import wording
from tercet_roles.library.catalog import names_in
from tercet_roles.library.custom import Custom, Frame
from tercet_roles.library.files import Sheet
from tercet_roles.library.writing import as_zip
from tercet_tools.errors import InputError

MAX_NAMED = 12


async def save(front: Front, admitted: Pass, sheets: Sequence[Sheet], *, new: bool = False) -> tuple[str, Custom]:
    """What to tell the manager, and the former versions of what was replaced."""
    teams = {sheet.name: sheet.team for sheet in sheets if sheet.team}
    saved = Custom(profiles={name: each for sheet in sheets for name, each in sheet.profiles.items()}, teams=teams)

    def add(frame: Frame, custom: Custom) -> Custom:
        for name in saved.names if new else ():
            frame.check_name(name, custom)
        return frame.adding(custom, sheets)

    # Naming the mistakes in a large file takes seconds, and all writes would wait for that.
    await asyncio.to_thread(add, frame_of(front.app), await custom_of(front.app, admitted.server))
    before = await change_custom(front.app, admitted.server, add)
    await audit.record(front.app.database, admitted.server, str(admitted.member.id), "setting", f"saved {named(saved)}")
    changed = [
        name for kind, now in saved for name, each in getattr(before, kind).items() if now.get(name, each) != each
    ]
    option = f"{'team' if teams else 'roles'}:{saved.names[0]}"
    return f"Saved {named(saved)}. Try `/team {option}`.", before.only(changed)


async def delete(front: Front, admitted: Pass, names: Collection[str]) -> Custom:
    """Returns what is gone."""
    channels = [(f"<#{channel}>", "channel", own.team) for channel, own in admitted.rules.by_channel.items()]
    for place, command, team in [("This server", "routing", admitted.rules.team), *channels]:
        if used := next((name for name in names_in(team or "") if name in names), None):
            raise InputError(f"{place} is set to {used!r}. Give it another team with `/setup {command}` first.")
    before = await change_custom(front.app, admitted.server, lambda frame, custom: frame.without(custom, names))
    text = f"deleted {named(gone := before.only(names))}"
    await audit.record(front.app.database, admitted.server, str(admitted.member.id), "deletion", text)
    return gone


def sheets_of(custom: Custom) -> list[Sheet]:
    teams = [Sheet(Path(name), team=team) for name, team in custom.teams.items()]
    return [*(Sheet(Path(name), profiles={name: each}) for name, each in custom.profiles.items()), *teams]


def told(lines: Sequence[str], former: Custom) -> Post:
    """With a way back, if anything was replaced or deleted."""
    if not former.names:
        return Post("\n".join(lines))
    way_back = f"-# To get {named(former)} back as before, `/role upload` this file."
    return Post("\n".join([*lines, way_back]), files={"former.zip": as_zip(former)})


def named(custom: Custom) -> str:
    kinds = {"team": list(custom.teams), "role": list(custom.profiles)}
    return " and ".join(
        f"the {noun}{'s' * (len(names) > 1)} {wording.named(names, MAX_NAMED)}"
        for noun, names in kinds.items()
        if names
    )
