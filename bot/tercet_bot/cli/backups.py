"""`tercet backup` and `tercet restore`. A backup is a zip of the database, the settings file, profiles and teams."""

import asyncio
import shutil
import sqlite3
import tempfile
import time
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path, PurePosixPath

from tercet_bot.cli.locks import home_lock
from tercet_bot.cli.output import say
from tercet_bot.settings import SETTINGS_FILE, Settings
from tercet_bot.startup import make_home
from tercet_roles.wording import counted
from tercet_tools.errors import InputError, ServiceError
from tercet_tools.store.database import BUSY_TIMEOUT_S, open_database, parse_url

DATABASE = "tercet.db"
FOLDERS = ("profiles", "teams")
_NOT_SQLITE = (
    "This command is for SQLite, and TERCET_DATABASE_URL names another database. For PostgreSQL, "
    "`pg_dump --format=custom --file=FILE URL` makes a backup, also while serving. With the bot and its workers ended, "
    "`pg_restore --clean --if-exists --single-transaction --dbname=URL FILE` puts it back."
)


def backup(settings: Settings, target: Path | None) -> None:
    """SQLite copies one moment's state, and blocks no writer meanwhile."""
    database, target = _database(settings), target or Path()
    if target.is_dir():
        target /= f"tercet-{time.strftime('%Y%m%d-%H%M%S')}.zip"
    if not database.is_file():
        raise InputError(f"There is nothing to back up: {database} does not exist. Check TERCET_HOME.")
    if target.exists():
        raise InputError(f"{target} exists already. Give another name, or a folder.")
    own = [settings.home / SETTINGS_FILE, *(path for name in FOLDERS for path in (settings.home / name).glob("*.toml"))]
    with _explained(f"{target} was not written"), tempfile.TemporaryDirectory(dir=target.parent) as folder:
        copy, draft = Path(folder, DATABASE), Path(folder, "draft.zip")
        with closing(sqlite3.connect(database, timeout=BUSY_TIMEOUT_S)) as connection:
            connection.execute("VACUUM INTO ?", (str(copy),))  # It leaves out what was deleted.
        contents = _contents(copy)
        draft.touch(mode=0o600)
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            archive.write(copy, DATABASE)
            for path in filter(Path.is_file, own):
                archive.write(path, path.relative_to(settings.home))
        draft.rename(target)
    say(f"Wrote {target}: {contents}.")


def restore(settings: Settings, source: Path) -> None:
    """Nothing is replaced until all of the backup has been checked, and what it replaces is kept."""
    database, home = _database(settings), settings.home
    make_home(settings)
    with (
        home_lock(home, f"`tercet serve` is using {home}. End it first. Nothing was changed."),
        _explained(f"{source} was not restored"),
        tempfile.TemporaryDirectory(dir=home) as folder,
    ):
        unpacked = Path(folder)
        contents = _unpack(source, unpacked)
        _check_unused(database)
        places = {DATABASE: database, **{name: home / name for name in (SETTINGS_FILE, *FOLDERS)}}
        journals = [Path(f"{database}{suffix}") for suffix in ("-wal", "-shm", "-journal")]
        if earlier := [path for path in (*journals, *places.values()) if path.exists()]:
            kept = tempfile.mkdtemp(prefix=f"before-restore-{time.strftime('%Y%m%d')}-", dir=home)
            for path in earlier:
                shutil.move(path, kept)
            say(f"What was there is now in {kept}.", err=True)
        for name, place in places.items():
            if (unpacked / name).exists():
                shutil.move(unpacked / name, place)
    say(f"Restored {contents}.")


def _database(settings: Settings) -> Path:
    url = parse_url(settings.database)
    if url.get_backend_name() != "sqlite" or not url.database:
        raise InputError(_NOT_SQLITE)
    return Path(url.database)


def _unpack(source: Path, folder: Path) -> str:
    async def bring_up_to_date() -> None:
        try:
            async with open_database(f"sqlite:///{folder / DATABASE}"):
                pass
        except InputError as error:
            raise InputError(f"{source} was made by a newer Tercet. Update this one first.") from error

    try:
        with zipfile.ZipFile(source) as archive:
            ours = [entry for entry in archive.infolist() if _is_ours(PurePosixPath(entry.filename))]
            if DATABASE not in archive.namelist():
                raise zipfile.BadZipFile(f"it holds no {DATABASE}")
            if (size := sum(entry.file_size for entry in ours)) > shutil.disk_usage(folder).free:
                raise InputError(f"{source} needs {size >> 20:,} MiB, which {folder.parent} lacks. Free some space.")
            archive.extractall(folder, ours)
        for path in folder.rglob("*"):
            path.chmod(0o700 if path.is_dir() else 0o600)
        contents = _contents(folder / DATABASE)
        asyncio.run(bring_up_to_date())
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, sqlite3.DatabaseError) as error:
        raise InputError(f"{source} is no whole backup ({error}). Give a file that `tercet backup` wrote.") from error
    return contents


def _is_ours(name: PurePosixPath) -> bool:
    return str(name) in (DATABASE, SETTINGS_FILE) or (str(name.parent) in FOLDERS and name.suffix == ".toml")


def _contents(database: Path) -> str:
    with closing(sqlite3.connect(database)) as connection:
        if (verdict := connection.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
            raise sqlite3.DatabaseError(verdict)
        counts = "SELECT (SELECT count(*) FROM jobs), (SELECT count(*) FROM notes WHERE NOT forgotten)"
        jobs, notes = connection.execute(counts).fetchone()
    return f"{counted(jobs, 'job')} and {counted(notes, 'note')}"


def _check_unused(database: Path) -> None:
    """SQLite gives up its write-ahead log only when nobody else has the file open. A damaged file has no say."""
    if not database.exists():
        return
    try:
        with closing(sqlite3.connect(database, timeout=0)) as connection:
            connection.execute("PRAGMA journal_mode=DELETE")
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorname.startswith("SQLITE_BUSY"):
            raise InputError(f"Another program has {database} open. End it first. Nothing was changed.") from error


@contextmanager
def _explained(outcome: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{outcome}: {error.strerror or error}. Check the path, and the space on its disk.") from error
    except sqlite3.Error as error:
        raise ServiceError(f"{outcome}: {error}. Check the disk's free space, and run `tercet doctor`.") from error
