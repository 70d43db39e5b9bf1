"""`tercet serve`."""

import logging
from contextlib import nullcontext

from tercet_bot.cli.ending import run_until_terminated
from tercet_bot.cli.locks import home_lock
from tercet_bot.discord.connection import connection
from tercet_bot.discord.portal import look_up
from tercet_bot.settings import Settings
from tercet_tools.imports import load

log = logging.getLogger(__name__)


def serve(settings: Settings) -> None:
    # Two would each take the other's running jobs for crashed ones.
    with home_lock(settings.home, f"Another `tercet serve` uses {settings.home}. End it, or set another TERCET_HOME."):
        run_until_terminated(serve_until_cancelled(settings))


async def serve_until_cancelled(settings: Settings) -> None:
    application = await look_up(settings)
    if not application.message_content:
        log.info("The Message Content intent is off, so the bot reads only messages that mention it.")
    if settings.temporal_address:  # Workers call the model and run the code.
        settings = settings.model_copy(update={"sandbox_backends": ()})
    async with connection(settings, application) as client:
        if not settings.database_url:  # Else another machine may be serving, which only the database can tell.
            await client.get_a_head_start()
        await load("tercet_bot.discord.bot")
        from tercet_bot.discord.bot import run_bot
        from tercet_bot.startup import open_app
        from tercet_bot.warming import warming

        async with open_app(settings) as app, nullcontext() if settings.temporal_address else warming(app):
            await run_bot(app, client, application)
