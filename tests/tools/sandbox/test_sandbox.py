import asyncio
import os
import sys
import uuid

import psutil
import pytest

from tercet_tools.errors import InputError, ServiceError
from tercet_tools.sandbox import backends
from tercet_tools.sandbox.limits import Limits
from tercet_tools.sandbox.opening import open_sandbox

DETACH = "import subprocess, sys; subprocess.Popen(['sleep', sys.argv[1]], start_new_session=True)\n"


def python(code, *args):
    return ["python", "-c", code, *map(str, args)]


@pytest.fixture
def mark():
    """A time to sleep for that no other process uses."""
    return f"200.{uuid.uuid4().int % 10**12}"


def sleepers(mark):
    return [process for process in psutil.process_iter(["cmdline"]) if process.info["cmdline"] == ["sleep", mark]]


async def until(condition):
    while not condition():  # noqa: ASYNC110
        await asyncio.sleep(0.02)


async def test_a_run_gets_its_files_and_input_and_gives_its_output_and_exit_code(sandbox):
    code = "import sys; print(open('a/b.txt').read(), input()); print('oops', file=sys.stderr); sys.exit(3)"
    run = await sandbox.run({"a/b.txt": b"hello"}, python(code), b"world\n")
    assert (run.exit_code, run.stdout, run.stderr, run.limit) == (3, b"hello world\n", b"oops\n", None)


async def test_tercets_own_packages_are_absent_and_the_sandboxs_are_read_only(sandbox):
    code = """
import importlib.util, numpy, pytest
others = [name for name in ("tercet_tools", "pydantic", "pip") if importlib.util.find_spec(name)]
print(numpy.linalg.inv(numpy.eye(2)).sum(), others)
open(pytest.__file__, "a")
"""
    run = await sandbox.run({}, python(code))
    assert run.stdout == b"2.0 []\n"
    assert b"Read-only" in run.stderr or b"PermissionError" in run.stderr


async def test_supplied_files_count_as_disk(sandbox):
    assert (await sandbox.run({"big": bytes(3 << 20)}, ["true"])).limit == "disk"


async def test_a_detached_child_ends_with_the_run(sandbox, mark):
    assert (await sandbox.run({}, python(DETACH, mark))).exit_code == 0
    assert not sleepers(mark)


async def test_cancelling_ends_the_whole_tree(sandbox, mark):
    task = asyncio.create_task(sandbox.run({}, python(DETACH + "while True: pass", mark)))
    await until(lambda: sleepers(mark))
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert not sleepers(mark)


async def test_the_tree_ends_when_tercet_is_killed(backend, cache, mark):
    code = f"""
import asyncio, pathlib
from tercet_tools.sandbox.opening import open_sandbox
from tercet_tools.sandbox.limits import Limits
async def main():
    sandbox = await open_sandbox(Limits(timeout_s=200), pathlib.Path({str(cache)!r}), backends=[{backend!r}])
    await sandbox.run({{}}, {python(DETACH + "import time; time.sleep(200)", mark)!r})
asyncio.run(main())
"""
    tercet = await asyncio.create_subprocess_exec(sys.executable, "-c", code)
    await until(lambda: sleepers(mark) or tercet.returncode is not None)
    tercet.kill()
    await tercet.wait()
    await asyncio.wait_for(until(lambda: not sleepers(mark)), 60)
    assert not sleepers(mark)


async def test_runs_beyond_the_cap_wait_their_turn(cache):
    sandbox = await open_sandbox(Limits(timeout_s=60), cache, max_running=1)
    code = "import time; print(time.monotonic()); time.sleep(0.2); print(time.monotonic())"
    runs = await asyncio.gather(*(sandbox.run({}, python(code)) for _ in range(3)))
    moments = [float(moment) for run in runs for moment in run.stdout.split()]
    assert len(moments) == 6
    assert moments == sorted(moments)


@pytest.mark.parametrize("name", ["../x", "a/../../x", "/x", "", "a//b", ".", "a\0", "x" * 300, "ok.py/x"])
async def test_a_file_name_that_escapes_or_cannot_exist_is_refused(sandbox, name):
    with pytest.raises(InputError, match="name"):
        await sandbox.run({"ok.py": b"", name: b""}, ["true"])


async def test_without_bubblewrap_sandlock_is_picked(cache, monkeypatch):
    assert (await open_sandbox(Limits(), cache)).backend == "bubblewrap"
    monkeypatch.setenv("PATH", os.devnull)
    assert (await open_sandbox(Limits(), cache)).backend == "sandlock"


async def test_without_a_back_end_nothing_runs_and_the_fix_is_given(cache, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", os.devnull)
    sandbox = await open_sandbox(Limits(), cache, backends=["bubblewrap"])
    assert sandbox.backend is None
    assert "bwrap is not installed" in sandbox.fix
    with pytest.raises(ServiceError, match="apt install bubblewrap"):
        await sandbox.run({}, ["/bin/touch", str(tmp_path / "marker")])
    assert not (tmp_path / "marker").exists()


async def test_a_cache_that_cannot_be_written_is_named_in_the_fix(tmp_path):
    (tmp_path / "file").touch()
    sandbox = await open_sandbox(Limits(), tmp_path / "file")
    assert sandbox.backend is None
    assert str(tmp_path / "file") in sandbox.fix


async def test_the_scratch_folder_is_removed_however_it_was_left(sandbox):
    code = "import os; print(os.getcwd()); os.mkdir('closed', 0o300); open('closed/file', 'w')"
    run = await sandbox.run({}, python(code))
    assert run.stdout.endswith(b"/work\n")
    assert not await asyncio.to_thread(os.path.exists, run.stdout.strip())


async def test_input_that_is_never_read_does_not_hold_up_the_run(sandbox):
    assert (await sandbox.run({}, ["echo", "done"], bytes(1 << 22))).stdout == b"done\n"


async def test_where_apparmor_blocks_bubblewrap_the_profile_is_given(cache, monkeypatch, tmp_path):
    (bwrap := tmp_path / "bwrap").write_text("#!/bin/sh\necho 'bwrap: setting up uid map: denied' >&2; exit 1")
    bwrap.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setattr(backends, "APPARMOR_SWITCH", switch := tmp_path / "switch")
    for restricts in (False, True):
        switch.write_text(f"{restricts:d}\n")
        sandbox = await open_sandbox(Limits(), cache)
        assert (sandbox.backend, "uid map" in sandbox.passed_over) == ("sandlock", True)
        assert (f"profile bwrap {bwrap} flags=(unconfined) {{ userns, }}" in sandbox.passed_over) == restricts
