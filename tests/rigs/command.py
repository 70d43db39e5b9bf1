"""The real `tercet` command, in a process of its own."""

import asyncio
import sys
from contextlib import asynccontextmanager
from pathlib import Path
from subprocess import PIPE, CompletedProcess
from unittest.mock import patch

from click.testing import CliRunner

from tercet_bot.cli import main


@asynccontextmanager
async def started(*arguments):
    # A shell's background job ignores Ctrl-C, and would hand that down.
    command = ["env", "--default-signal=INT", Path(sys.executable).with_name("tercet")]
    process = await asyncio.create_subprocess_exec(*command, *arguments, stdin=PIPE, stdout=PIPE, stderr=PIPE)
    try:
        yield process
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()


async def ended(process, stdin=b""):
    out, err = (stream.decode() for stream in await process.communicate(stdin))
    assert "Traceback" not in out + err
    return CompletedProcess((), process.returncode, out, err)


async def tercet(*arguments, stdin=b""):
    async with started(*arguments) as process:
        return await ended(process, stdin)


async def invoke(*arguments, stdin=b""):
    """The same command in this process, which saves the seconds that its imports take."""
    with patch("tercet_bot.logs.start_logging"):
        ran = await asyncio.to_thread(CliRunner().invoke, main.tercet, arguments, stdin, catch_exceptions=False)
    return CompletedProcess(arguments, ran.exit_code, ran.stdout, ran.stderr)
