"""The buttons of `/privacy`. Each acts on the data of whoever presses it, in every server."""

from tercet_bot.discord.erasing import erase_member
from tercet_bot.discord.posts import Action, Button, Post
from tercet_bot.discord.presses.press import Press
from tercet_bot.jobs.deleting import MAX_REWRITTEN_BYTES, holdings_of, set_remembered
from tercet_bot.jobs.exporting import LEFT_OUT, export_member
from tercet_roles.wording import counted
from tercet_tools.errors import InputError
from tercet_tools.units import MIB

MAX_EXPORT_BYTES = 8 * MIB  # Discord takes 10 MiB.

CONFIRM = """I hold {held} with your words, over all servers. Deleting them cannot be undone.
That stops running jobs, and covers follow-ups, others' jobs that quote you, and any rules or documents that you added.
What I have posted stays, unless you choose that too. Your own messages stay, and no budget is refunded."""


async def press(press: Press) -> None:
    if (member := press.member) in (busy := press.front.minding_data):
        raise InputError("I am still working on your last request about your data. Wait for its answer.")
    busy.add(member)
    try:
        await press.acknowledge(thinking=True)
        answer = await _answer(press)
    finally:
        busy.discard(member)
    await press.tell(answer)


async def _answer(press: Press) -> Post | str:
    app, member = press.front.app, press.member
    match press.action.argument:
        case "export":
            packed, left_out = await export_member(app, member, MAX_EXPORT_BYTES)
            rest = f" {counted(left_out, 'file')} did not fit, as `{LEFT_OUT}` lists. My operator can export all."
            return Post(f"Your data, from every server.{rest if left_out else ''}", files={"my-data.zip": packed})
        case "out":
            if forgotten := await set_remembered(app, member, remembered=False):
                await app.database.scrub(MAX_REWRITTEN_BYTES)
            return f"I forgot {counted(forgotten, 'note')}, and keep no new ones of your words, in any server."
        case "in":
            await set_remembered(app, member, remembered=True)
            return "From now on your jobs leave notes again."
        case "deleted" | "erased" as how:
            deleted, left = await erase_member(press.front, member, with_messages=how == "erased")
            stuck = f" Discord would not let me delete {counted(left, 'message')}. A moderator can."
            return f"Deleted {deleted}, and all that was derived from them.{stuck if left else ''}"
    choices = {"Delete it": "deleted", "Delete it and my jobs' messages": "erased"}
    row = [Button(label, Action("privacy", "", how), "danger") for label, how in choices.items()]
    return Post(CONFIRM.format(held=await holdings_of(app, member)), rows=[row])
