"""The `tercet` command's way in and out."""

import atexit
import gc
import io
import os
import sys
import threading
from typing import Any

import click

from tercet_bot.cli.commands.common import read_settings
from tercet_bot.cli.commands.data import backup, memory, move, privacy, restore
from tercet_bot.cli.commands.operating import completion, doctor, init, serve, worker
from tercet_bot.cli.commands.work import ask, evaluate, jobs
from tercet_tools.errors import InputError, TercetError

EXIT_FAILED, EXIT_BAD_INPUT = 1, 2


class _Commands(click.Group):
    """The one place where an error becomes a message and an exit code."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except TercetError as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(EXIT_BAD_INPUT if isinstance(error, InputError) else EXIT_FAILED)


@click.group(
    cls=_Commands,
    commands=[ask, serve, init, doctor, jobs, memory, privacy, backup, restore, evaluate, worker, move, completion],
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="tercet")
@click.pass_context
def tercet(context: click.Context) -> None:
    """A software team that runs its code, and says exactly what it checked.

    With no command: `serve` if DISCORD_TOKEN is set, else a chat with the team in this terminal.
    """
    if context.invoked_subcommand is None:
        settings = read_settings()
        if settings.discord_token:
            context.invoke(serve)
        else:
            from tercet_bot.cli.chat import chat

            chat(settings)


def main() -> None:
    # The libraries make many lasting objects, and collecting among them would slow the start and the exit.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A pipe's encoding may lack a character, as on Windows.
    try:
        tercet(prog_name="tercet")
    except SystemExit as ending:
        # A download that is left behind may be in native code, which the interpreter's teardown can crash.
        if any(thread.name == "embedder" for thread in threading.enumerate()):
            sys.stdout.flush()
            os._exit(int(ending.code or 0))
        raise
