"""Has a model write a role's prompt from one sentence. It is no job, but it is paid for and confined as one is."""

import re
import secrets

from tercet_bot.jobs.app import App
from tercet_bot.jobs.confining import confine
from tercet_roles.library.limits import MAX_PROMPT_CHARS
from tercet_roles.prompts import task
from tercet_roles.request import Request
from tercet_roles.wording import shortened
from tercet_tools.errors import ServiceError
from tercet_tools.imports import load
from tercet_tools.journal import Journal
from tercet_tools.place import Place

REPLY_TOKENS = 256

_AROUND = re.compile(r"\A(?:[^\n]{0,80}:\s*\n)?(?:```\w*|[\s\"“])*|[\s\"”`]+\Z")
_SENTENCES = re.compile(r".*[.!?。]", re.DOTALL)


class _Unrecorded:
    """Nothing replays this call."""

    def get(self, key: str) -> None:
        return None

    async def put(self, key: str, result: str) -> str:
        return result


async def write_prompt(app: App, server: str, member: str, channel: str, sentence: str) -> str:
    await load("tercet_tools.models.gateway")
    from tercet_tools.models.gateway import Gateway

    app, _ = await confine(
        app, server, Request(text=sentence, author=member, place=Place(server=server, channel=channel))
    )
    meter = app.ledger.meter_without_job(f"role-{secrets.token_hex(5)}", server, member)
    gateway = Gateway(await app.tools.models.get(), Journal(_Unrecorded()), meter)
    reply = await gateway.ask(
        task("library/caster"),
        task("library/cast", sentence=sentence),
        max_tokens=REPLY_TOKENS,
        temperature=0,
        prefill="You are",
    )
    text = _AROUND.sub("", shortened(reply.text.strip(), MAX_PROMPT_CHARS))
    if reply.cut_off and (whole := _SENTENCES.match(text)):
        text = whole[0]
    if len(text) <= len("You are"):
        raise ServiceError("The model wrote no prompt. Try other words, or leave `sentence` out to write it yourself.")
    return text
