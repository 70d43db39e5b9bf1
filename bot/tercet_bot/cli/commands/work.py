"""Commands that run jobs, or show them."""

import sys
from pathlib import Path
from typing import Any

import click

from tercet_bot.cli.commands.common import PATH, complete_team, json_flag, read_settings
from tercet_tools.errors import InputError


@click.command()
@click.argument("text", default="")
@click.option("--resume", is_flag=True, help="Carry on the job whose id is TEXT, or the last that was interrupted.")
@click.option("--file", "files", multiple=True, type=PATH, metavar="PATH", help="A file for the team. Repeatable.")
@click.option(
    "--team",
    metavar="NAME",
    shell_complete=complete_team,
    help="The team that does the work.  [default: chosen by the request]",
)
@click.option(
    "--effort",
    type=click.Choice(["quick", "normal", "deep"]),
    help="How hard it tries.  [default: normal, unless the request says]",
)
@click.option("--out", type=PATH, metavar="DIR", help="Where the files go.  [default: tercet-out/JOB]")
@json_flag
def ask(
    text: str, resume: bool, files: tuple[Path, ...], team: str | None, effort: Any, out: Path | None, as_json: bool
) -> None:
    """Run one job. With - as TEXT, the request is read from standard input."""
    settings = read_settings()
    from tercet_bot.cli.ask import ask, carry_on

    if resume:
        if files:
            raise InputError("A job that is resumed keeps its files. Leave out --file, or --resume.")
        sys.exit(carry_on(settings, text, out, as_json=as_json))
    sys.exit(ask(settings, text, files, team, effort, out, as_json=as_json))


@click.command("eval")
@click.argument("file", type=PATH, required=False)
@click.option(
    "--arm",
    "arms",
    multiple=True,
    type=click.Choice(["alone", "resampling", "quick", "normal", "deep", "matched"]),
    help="A way of solving the tasks. Repeatable.  [default: all]",
)
@click.option("--team", "teams", multiple=True, metavar="NAME[:EFFORT]", help="A team as a further arm. Repeatable.")
@click.option("--every", type=click.IntRange(1), default=1, metavar="N", help="Take every Nth task.")
@click.option("--offset", type=click.IntRange(0), default=0, metavar="N", help="Start after the first N tasks.")
@click.option("--skip", multiple=True, metavar="ID", help="Leave this task out. Repeatable.")
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Take N tasks at most.")
@click.option(
    "--drafts", type=click.IntRange(1, 32), default=8, show_default=True, metavar="N", help="The cap on resampling."
)
@click.option(
    "--hidden-timeout",
    type=click.IntRange(1),
    default=120,
    show_default=True,
    metavar="N",
    help="Seconds for hidden tests.",
)
@click.option("--out", type=PATH, default="tercet-eval", show_default=True, metavar="DIR", help="Where all is kept.")
@click.option("--report", is_flag=True, help="Only print the last run in --out, as far as it got.")
@json_flag
def evaluate(
    file: Path | None,
    arms: tuple[str, ...],
    teams: tuple[str, ...],
    drafts: int,
    hidden_timeout: int,
    out: Path,
    report: bool,
    as_json: bool,
    **choice: Any,
) -> None:
    """Score the model alone and as a team. With no FILE, on the built-in tasks.

    FILE holds chat tasks or HumanEval+ tasks as JSON Lines, gzipped or not, or names a built-in set: chat or
    debugging. The same command resumes a run.
    """
    settings = read_settings()
    from tercet_bot.cli.evaluate import evaluate, show_stored
    from tercet_bot.evaluation.planning import Order
    from tercet_bot.evaluation.tasks import choose, located, read_tasks

    if report:
        show_stored(file and located(file), out, as_json=as_json)
    else:
        tasks = choose(read_tasks(located(file)), **choice)
        order = Order(located(file).name, tasks, arms, teams, drafts, hidden_timeout)
        evaluate(settings, order, out, as_json=as_json)


@click.group()
def jobs() -> None:
    """Past and running jobs."""


@jobs.command("list")
@click.option("--limit", type=click.IntRange(1), default=20, show_default=True, metavar="N", help="List N at most.")
def list_jobs(limit: int) -> None:
    """List jobs, newest first."""
    from tercet_bot.cli import history

    history.list_jobs(read_settings(), limit)


@jobs.command("show")
@click.argument("job", metavar="ID")
def show_job(job: str) -> None:
    """Print a job's transcript."""
    from tercet_bot.cli import history

    history.show_job(read_settings(), job)


@jobs.command("export")
@click.argument("job", metavar="ID")
def export_job(job: str) -> None:
    """Print a job as JSON: request, events, result and files."""
    from tercet_bot.cli import history

    history.export_job(read_settings(), job)
