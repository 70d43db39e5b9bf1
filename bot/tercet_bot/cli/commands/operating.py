"""Commands that set Tercet up and run it."""

import sys

import click

from tercet_bot.cli.commands.common import read_settings


@click.command()
def serve() -> None:
    """Run the Discord bot."""
    settings = read_settings(verbose=True)
    from tercet_bot.cli.serve import serve

    serve(settings)


@click.command()
def worker() -> None:
    """Take jobs from Temporal, for a bot on another machine."""
    settings = read_settings(verbose=True)
    from tercet_bot.cli.worker import worker

    worker(settings)


@click.command()
def init() -> None:
    """Set up the bot and its model, step by step."""
    settings = read_settings()
    from tercet_bot.cli.init import init

    init(settings)


@click.command()
@click.option(
    "--live", metavar="CHANNEL", help="Instead, post and delete test messages in the channel of this id or link."
)
def doctor(live: str | None) -> None:
    """Check the token, intents, model, sandbox, memory and database."""
    settings = read_settings()
    from tercet_bot.cli.doctor import doctor, doctor_live

    sys.exit(doctor(settings) if live is None else doctor_live(settings, live))


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print a shell's completion script."""
    from click.shell_completion import shell_complete

    shell_complete(context.find_root().command, {}, "tercet", "_TERCET_COMPLETE", f"{shell}_source")
