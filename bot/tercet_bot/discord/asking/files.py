"""Reads a message's attachments, and the pastes and the repository that it links to."""

import asyncio
from collections.abc import Sequence

import discord

from tercet_bot.discord.asking.material import joined
from tercet_bot.discord.front import Front
from tercet_bot.discord.markdown import plain
from tercet_bot.discord.send import FAILURES, patiently
from tercet_tools.errors import InputError
from tercet_tools.repositories.fetching import read_repository
from tercet_tools.uploads import MAX_UPLOAD_BYTES, Upload, read_upload, too_large
from tercet_tools.web.hosts import PASTE_HOSTS
from tercet_tools.web.pastes import read_links

DOWNLOAD_TIMEOUT_S = 30


async def read_own(attachments: Sequence[discord.Attachment]) -> Upload:
    """A file that cannot be read refuses the request, since its member can send a better one."""
    whole = Upload()
    for attachment in attachments:
        try:
            whole = await _with_file(whole, attachment)
        except InputError as error:
            raise InputError(f"{plain(str(error))} Nothing was started.") from error
    return whole


async def read_others(attachments: Sequence[discord.Attachment]) -> Upload:
    """A file that cannot be read is named, and the rest is read."""
    whole = Upload()
    for attachment in attachments:
        try:
            whole = await _with_file(whole, attachment)
        except InputError as error:
            whole = whole.plus(Upload(omitted=(str(error),)))
    return whole


async def read_pastes(front: Front, text: str) -> Upload:
    repository, others = await read_repository(text, front.app.settings.git)
    links = await read_links(others, (*front.app.settings.paste_hosts, *PASTE_HOSTS))
    whole = repository.plus(Upload(omitted=links.unread))
    for number, upload in enumerate(links.uploads, 1):
        apart = {name: f"link{number}/{name}" for name in upload.files if name in whole.files}
        files = {apart.get(name, name): text for name, text in upload.files.items()}
        originals = {apart.get(name, name): data for name, data in upload.originals.items()}
        whole = whole.plus(upload.model_copy(update={"files": files, "originals": originals}))
    return whole


async def _with_file(whole: Upload, attachment: discord.Attachment) -> Upload:
    upload = await asyncio.to_thread(read_upload, attachment.filename, await _download(attachment))
    if doubled := whole.files.keys() & upload.files.keys():
        raise InputError(f"Two files are called {min(doubled)}. Rename one, or send their folder as a zip.")
    return joined(whole, upload)


async def _download(attachment: discord.Attachment) -> bytes:
    if attachment.size > MAX_UPLOAD_BYTES:
        raise too_large(attachment.filename, attachment.size)
    try:
        async with asyncio.timeout(DOWNLOAD_TIMEOUT_S):
            return await patiently(attachment.read)
    except FAILURES as error:
        raise InputError(f"{attachment.filename} was not read: Discord did not hand it over. Send it again.") from error
