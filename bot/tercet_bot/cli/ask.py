"""`tercet ask`: one request in, files and a verdict out."""

import json
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import click

from tercet_bot.cli.links import with_repository
from tercet_bot.cli.output import say
from tercet_bot.cli.terminal import AUTHOR, Interrupted, Terminal, open_terminal
from tercet_bot.jobs.store import MAX_REQUEST_CHARS
from tercet_bot.jobs.transcript import spend_line, summary
from tercet_bot.settings import Settings
from tercet_roles.effort import EffortName
from tercet_roles.request import Request, left_open
from tercet_roles.result import Result
from tercet_tools.errors import InputError, ServiceError
from tercet_tools.excerpts import excerpt
from tercet_tools.place import TERMINAL
from tercet_tools.repositories.patches import PATCH
from tercet_tools.uploads import MAX_UPLOAD_BYTES, Upload, decode, read_upload, too_large

DEFAULT_OUT = Path("tercet-out")
MAX_SHOWN_DIFF_CHARS = 4000
FAILURES = ("failed", "stopped", "error")


def ask(
    settings: Settings,
    text: str,
    paths: Sequence[Path],
    team: str | None,
    effort: EffortName | None,
    out: Path | None,
    *,
    as_json: bool,
) -> int:
    # Undecodable bytes in an argument arrive as halves of surrogate pairs, which nothing can store.
    text = decode(sys.stdin.buffer.read(4 * MAX_REQUEST_CHARS + 8) if text == "-" else os.fsencode(text)).strip()
    if not text:
        raise InputError('The request is empty. Say what you want, as in: tercet ask "Write is_even(n)"')
    upload = read_paths(paths)
    _check_writable(out or DEFAULT_OUT)
    request = Request(
        text=text,
        author=AUTHOR,
        place=TERMINAL,
        **left_open(team, effort),
        files=upload.files,
        originals=upload.originals,
        repository=upload.repository,
        pictures=upload.pictures,
        unread=upload.omitted,
        attended=not as_json and sys.stdin.isatty(),
    )

    def work(terminal: Terminal) -> tuple[str, Result]:
        return terminal.run(terminal.wait_for(with_repository(settings, request)))

    return _deliver(settings, work, out, as_json=as_json)


def carry_on(settings: Settings, job: str, out: Path | None, *, as_json: bool) -> int:
    _check_writable(out or DEFAULT_OUT)
    attended = not as_json and sys.stdin.isatty()
    return _deliver(settings, lambda terminal: terminal.resume(job, attended=attended), out, as_json=as_json)


def _deliver(
    settings: Settings, work: Callable[[Terminal], tuple[str, Result]], out: Path | None, *, as_json: bool
) -> int:
    try:
        with open_terminal(settings) as terminal:
            job, result = work(terminal)
    except ServiceError as error:
        job, result = error.job if isinstance(error, Interrupted) else "", Result(verdict="error", fault=str(error))
    written = write_files(result, out or DEFAULT_OUT / job, job)
    if as_json:
        click.echo(json.dumps(_as_json(job, result)))
    else:
        show_result(job, result, written)
    return int(result.verdict in FAILURES)


def read_paths(paths: Sequence[Path]) -> Upload:
    whole = Upload()
    for path in dict.fromkeys(paths):
        try:
            if (size := path.stat().st_size) > MAX_UPLOAD_BYTES:
                raise too_large(path.name, size)
            with path.open("rb") as file:
                upload = read_upload(path.name, file.read(MAX_UPLOAD_BYTES + 1))
        except OSError as error:
            fix = "Zip the folder, or give its files one by one" if path.is_dir() else "Check the path"
            raise InputError(f"{path} could not be read: {error.strerror}. {fix}.") from error
        if doubled := whole.files.keys() & upload.files.keys():
            raise InputError(f"Two files are called {min(doubled)}. Rename one, or send their folder as a zip.")
        whole = whole.plus(upload)
    return whole


def write_files(result: Result, folder: Path, job: str) -> list[Path]:
    """A different file that is already there is kept beside the new one."""
    contents = {folder / name: content for name, content in result.contents.items()}
    try:
        for path, content in contents.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.is_file() and path.read_bytes() != content:
                say(f"The earlier {path} is now {path.rename(f'{path}.before-{job}')}.", err=True)
            path.write_bytes(content)
    except OSError as error:
        raise InputError(
            f"{error.filename} could not be written: {error.strerror}. `tercet jobs export {job}` has the files."
        ) from error
    return list(contents)


def show_result(job: str, result: Result, written: Sequence[Path]) -> None:
    colour = "red" if result.verdict in FAILURES else "yellow" if result.verdict == "untested" else "green"
    say(err=True)
    say(result.verdict, fg=colour, bold=True, err=result.verdict == "answered")
    say(summary(result))
    if PATCH in result.made and "```diff" not in result.lead:
        say(f"\n{excerpt(result.diff, MAX_SHOWN_DIFF_CHARS)}\n")
    for path in written:
        say(f"Wrote {path}")
    if job:
        say(f"Job {job}: {spend_line(result.usage)}.", err=True, dim=True)


def _check_writable(folder: Path) -> None:
    existing = next(path for path in (folder.absolute(), *folder.absolute().parents) if path.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise InputError(f"Files cannot be written under {folder}. Give --out a folder that you may write.")


def _as_json(job: str, result: Result) -> dict[str, object]:
    return {
        "job": job,
        "verdict": result.verdict,
        "answer": summary(result),
        "files": list(result.contents),
        "checks": [check.model_dump(exclude_defaults=True) for check in result.checks],
        "recalled": [{"id": note.id, "text": note.text} for note in result.recalled],
        "usage": result.usage.model_dump(exclude_none=True),
    }
