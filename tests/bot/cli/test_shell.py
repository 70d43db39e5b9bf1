"""How the command behaves towards a shell, a terminal and a pipe."""

import os
import pty
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

from tests.rigs.command import invoke

TERCET = Path(sys.executable).with_name("tercet")


def run(*command, stdout=subprocess.PIPE, **variables):
    return subprocess.run(command, env=os.environ | variables, stdout=stdout, stderr=subprocess.PIPE)


def test_help_and_version_load_no_library_but_click(environment):
    imports = run(TERCET, "ask", "--help", PYTHONPROFILEIMPORTTIME="1").stderr.decode()
    loaded = set(re.findall(r"\| +([a-zA-Z]\w*)", imports.partition("| site\n")[2]))
    assert {"click", "tercet_bot"} <= loaded - sys.stdlib_module_names <= {"click", "tercet_bot", "tercet_tools", "org"}
    assert run(TERCET, "--version").stdout.decode() == f"tercet, version {version('tercet')}\n"


def test_bash_completes_commands_flags_and_teams(environment):
    script = """
    eval "$(tercet completion bash)"
    for line in "mem" "ask --eff" "ask --team revi"; do
      COMP_WORDS=(tercet $line); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); COMPREPLY=()
      _tercet_completion tercet; echo "${COMPREPLY[@]}"
    done
    """
    assert run("bash", "-c", script, PATH=f"{TERCET.parent}:/usr/bin:/bin").stdout == b"memory\n--effort\nreview\n"


def test_only_a_terminal_gets_colour_and_no_color_takes_it_away(monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    command = [sys.executable, "-c", "from tercet_bot.cli.output import say; say('passed', fg='green')"]

    def on_a_terminal(**variables):
        ours, theirs = pty.openpty()
        with open(ours, "rb", 0) as screen, open(theirs, "wb") as terminal:  # noqa: PTH123
            run(*command, stdout=terminal, **variables).check_returncode()
            return screen.readline()

    assert b"\x1b[32m" in on_a_terminal()
    assert on_a_terminal(NO_COLOR="1") == b"passed\r\n"
    assert run(*command).stdout == b"passed\n"


async def test_a_pipe_that_lacks_a_character_or_closes_early_gets_no_traceback(environment):
    await invoke("memory", "add", "Tea is 茶")
    assert run(TERCET, "memory", "list", PYTHONIOENCODING="cp1252").stdout.endswith(b"Tea is ?\n")
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer) as closed:
        assert run(TERCET, "--help", stdout=closed).stderr == b""


async def test_a_misspelt_command_or_flag_gets_the_nearest(environment):
    for arguments, meant in ((["docter"], "doctor"), (["ask", "--efort", "deep"], "--effort")):
        ran = await invoke(*arguments)
        assert (ran.returncode, meant in ran.stderr) == (2, True)
