"""`tercet` alone: a chat in which each message follows up on the last job."""

import os
import re
import select
import sys

import click

from tercet_bot.cli.ask import DEFAULT_OUT, show_result, write_files
from tercet_bot.cli.links import with_repository
from tercet_bot.cli.output import say
from tercet_bot.cli.terminal import AUTHOR, Terminal, open_terminal
from tercet_bot.jobs.follow_ups import follow_up
from tercet_bot.settings import Settings
from tercet_roles.request import Request, left_open
from tercet_roles.small_talk import is_thanks, reply_to_small_talk
from tercet_tools.errors import InputError
from tercet_tools.place import TERMINAL
from tercet_tools.uploads import decode

PASTE_GAP_S = 0.05
GREETING = """Say what you want written. An example makes it checkable: slug('A b') == 'a-b'
Each message follows up on the last. /new starts afresh, /team NAME does so with that team, and /quit leaves.
`tercet init` sets up Discord."""


def chat(settings: Settings) -> None:
    say(GREETING, err=True)
    last: str | None = None
    team: str | None = None
    with open_terminal(settings) as terminal:
        while (text := _read()) not in (None, "/quit", "/exit"):
            if text == "/new":
                last = None
            elif text and (chosen := re.fullmatch(r"/team(?: +(\S+))?", text)):
                teams = terminal.app.tools.library.teams
                if chosen[1] in (*teams, "auto"):
                    team, last = None if chosen[1] == "auto" else chosen[1], None
                choices = ", ".join(["auto", *sorted(teams)])
                say(f"The team is {team or 'chosen by each request'}. Choose from: {choices}.", err=True)
            elif text and re.fullmatch(r"/\w+", text):
                say(GREETING, err=True)
            elif text and (reply := reply_to_small_talk(text)):
                say(reply.replace("`/help` has examples.", "").strip(), err=True)
            elif text and not is_thanks(text):
                last = _work(terminal, text, team, last)


def _work(terminal: Terminal, text: str, team: str | None, last: str | None) -> str | None:
    """Returns the job that the next message follows up on."""
    request = Request(text=text, author=AUTHOR, place=TERMINAL, attended=sys.stdin.isatty(), **left_open(team, None))
    try:
        request = terminal.wait_for(with_repository(terminal.app.settings, request))
        if last:
            request = terminal.wait_for(follow_up(terminal.app.jobs, last, request))
        last, result = terminal.run(request)
        show_result(last, result, write_files(result, DEFAULT_OUT / last, last))
    except InputError as error:
        say(str(error), err=True)
    return last


def _read() -> str | None:
    """A line, and all that was pasted with it or is inside its open fence. None at Ctrl-C or the input's end."""
    click.echo("\nyou> ", nl=False, err=True)
    typed = b""
    try:
        while line := sys.stdin.buffer.readline():
            typed += line
            if typed.count(b"```") % 2 == 0 and not _more_was_pasted():
                break
    except KeyboardInterrupt:
        typed = b""
    if not typed:
        say(err=True)
        return None
    return decode(typed).strip()


def _more_was_pasted() -> bool:
    return os.name == "posix" and sys.stdin.isatty() and bool(select.select([sys.stdin], [], [], PASTE_GAP_S)[0])
