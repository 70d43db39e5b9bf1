"""Commands on what is stored."""

from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import click

from tercet_bot.cli.commands.common import PATH, json_flag, read_settings

if TYPE_CHECKING:
    from tercet_bot.cli.notes import Notes

_server = click.option("--server", type=int, metavar="ID", help="The notes of this whole Discord server.")


@click.group()
def memory() -> None:
    """Your notes, or with --server a whole server's."""


@memory.command("add")
@click.argument("text")
@_server
def add_note(text: str, server: int | None) -> None:
    """Keep a note, and print its id."""
    _notes(server).add(text)


@memory.command("search")
@click.argument("text")
@click.option("--limit", type=click.IntRange(1), default=10, show_default=True, metavar="N", help="Find N at most.")
@json_flag
@_server
def search_notes(text: str, limit: int, as_json: bool, server: int | None) -> None:
    """Find notes, best first."""
    _notes(server).search(text, limit, as_json=as_json)


@memory.command("list")
@_server
def list_notes(server: int | None) -> None:
    """List notes, oldest first."""
    _notes(server).list()


@memory.command("forget")
@click.argument("note", metavar="ID")
@_server
def forget_note(note: str, server: int | None) -> None:
    """Forget a note."""
    _notes(server).forget(note)


@memory.command("export")
@_server
def export_notes(server: int | None) -> None:
    """Print all notes as JSON Lines."""
    _notes(server).export()


@memory.command("import")
@click.argument("file", type=click.File("rb"))
@_server
def import_notes(file: BinaryIO, server: int | None) -> None:
    """Add notes from JSON Lines: all of them, or none."""
    _notes(server).import_(file)


@memory.command("reindex")
@_server
def reindex_notes(server: int | None) -> None:
    """Rebuild the search index from the stored notes."""
    _notes(server).reindex()


@click.group()
def privacy() -> None:
    """Export or delete what is kept about a member or a server."""


@privacy.command("export")
@click.argument("member", metavar="MEMBER_ID", type=click.IntRange(1))
@click.argument("file", type=PATH)
def export_data(member: int, file: Path) -> None:
    """Write a member's data to a zip."""
    from tercet_bot.cli.privacy import export

    export(read_settings(), str(member), file)


@privacy.command("delete")
@click.argument("whose", type=click.Choice(["member", "server"]))
@click.argument("id", type=click.IntRange(1))
@click.confirmation_option(prompt="This cannot be undone. Delete?", help="Do not ask first.")
def delete_data(whose: str, id: int) -> None:
    """Delete a member's data in every server, or all of a server's."""
    from tercet_bot.cli.privacy import delete_member, delete_server

    (delete_member if whose == "member" else delete_server)(read_settings(), str(id))


@privacy.command("prune")
def prune_data() -> None:
    """Delete the jobs that are past TERCET_RETENTION_DAYS, as `serve` does each hour."""
    from tercet_bot.cli.privacy import prune

    prune(read_settings())


@click.command()
@click.argument("target", metavar="[FILE]", type=PATH, required=False)
def backup(target: Path | None) -> None:
    """Write jobs, notes, settings and teams to a zip. It is safe while the bot runs."""
    from tercet_bot.cli.backups import backup

    backup(read_settings(), target)


@click.command()
@click.argument("source", metavar="FILE", type=PATH)
def restore(source: Path) -> None:
    """Put a backup in place. What it replaces is kept."""
    from tercet_bot.cli.backups import restore

    restore(read_settings(), source)


@click.command()
def move() -> None:
    """Copy this home's database to PostgreSQL. TERCET_DATABASE_URL says where."""
    from tercet_bot.cli.moving import move

    move(read_settings())


def _notes(server: int | None) -> "Notes":
    from tercet_bot.cli.notes import Notes

    return Notes(read_settings(), server)
