"""The forms and buttons of `/role`. The gate keeps them for managers."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, cast

from tercet_bot.discord.customising import forms, saving, unsaved
from tercet_bot.discord.customising.unsaved import Unsaved
from tercet_bot.discord.markdown import plain
from tercet_bot.discord.posts import Button, Post
from tercet_bot.discord.presses.press import Press
from tercet_bot.jobs.custom import custom_of, frame_of
from tercet_tools.errors import InputError
from tercet_tools.keys import Masker


async def press(press: Press) -> None:
    verb, _, name = press.action.argument.partition(":")
    await _VERBS[verb](press, name)


async def _submit(press: Press, name: str) -> None:
    """What has a mistake is kept, so that nothing must be typed again."""
    await press.acknowledge(thinking=True)
    app, server, masker = press.front.app, press.admitted.server, Masker(press.front.app.database.redact)
    fields = [each["component"] for each in cast(dict[str, Any], press.interaction.data)["components"]]
    typed = {field["custom_id"]: masker.text(field.get("value") or "") for field in fields}
    try:
        if "team" in typed:
            sheet = await asyncio.to_thread(forms.team_sheet, name, typed["team"])
        else:
            sheet = forms.profile_sheet(name, typed, (await custom_of(app, server)).profiles.get(name))
        text, former = await saving.save(press.front, press.admitted, [sheet])
    except InputError as error:
        id = await unsaved.keep(app.database, server, Unsaved(typed=typed))
        again = Button("Correct it", forms.action("open", name, id), "primary")
        await press.tell(Post(f"Nothing is saved yet.\n{error}", rows=[[again]]))
        return
    await unsaved.drop(app.database, server, press.action.job)
    lines = [text, *(f"⚠️ {plain(each)}" for each in masker.warnings)]
    # A team's file may hold profiles, and so replace what its form never showed.
    await press.tell(await asyncio.to_thread(saving.told, lines, former.only(set(former.names) - {name})))


async def _open(press: Press, name: str) -> None:
    kept = await unsaved.find(press.front.app.database, press.admitted.server, press.action.job)
    await press.show(forms.form_of(name, kept.typed, frame_of(press.front.app), press.action.job))


async def _save(press: Press, _: str) -> None:
    await press.acknowledge(thinking=True)
    where = press.front.app.database, press.admitted.server, press.action.job
    sheets = saving.sheets_of((await unsaved.find(*where)).custom)
    text = (await saving.save(press.front, press.admitted, sheets, new=True))[0]
    await unsaved.drop(*where)
    await press.tell(text)


async def _discard(press: Press, _: str) -> None:
    await press.acknowledge(thinking=True)
    where = press.front.app.database, press.admitted.server, press.action.job
    await unsaved.find(*where)
    await unsaved.drop(*where)
    await press.tell("Discarded.")


_VERBS: dict[str, Callable[[Press, str], Awaitable[None]]] = {
    "submit": _submit,
    "open": _open,
    "save": _save,
    "discard": _discard,
}
