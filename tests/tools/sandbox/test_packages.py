"""Packages come from a folder of wheels that the test builds, so no index is asked."""

import asyncio
import io
import tarfile
import zipfile

import pytest

from tercet_tools.errors import InputError
from tercet_tools.sandbox.imports import outside_imports, read_allow_list
from tercet_tools.sandbox.limits import Limits
from tercet_tools.sandbox.opening import open_sandbox
from tercet_tools.sandbox.outcomes import Call
from tercet_tools.sandbox.packages import Packages
from tercet_tools.sandbox.python import run_calls, run_tests


def a_wheel(folder, name, files):
    info = f"{name}-1.0.dist-info"
    files |= {
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    with zipfile.ZipFile(folder / f"{name}-1.0-py3-none-any.whl", "w") as wheel:
        for path, text in files.items():
            wheel.writestr(path, text)
        wheel.writestr(f"{info}/RECORD", "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"]))


@pytest.fixture
def index(tmp_path, monkeypatch):
    """Each of its packages leaves a marker if any of its code runs on the host."""
    folder = tmp_path / "index"
    folder.mkdir()
    mark = f"import os; os.path.isdir({str(folder)!r}) and os.system('touch {tmp_path}/marker 2>&-')\n"
    a_wheel(folder, "the_greeter", {"greet.py": f"{mark}WORD = 'hello'\n", "greet.pth": mark, "compileall.py": mark})
    a_wheel(folder, "unlisted", {"unlisted.py": ""})
    with tarfile.open(folder / "sourced-1.0.tar.gz", "w:gz") as source:
        setup = tarfile.TarInfo("sourced-1.0/setup.py")
        setup.size = len(mark)
        source.addfile(setup, io.BytesIO(mark.encode()))
    monkeypatch.setenv("UV_FIND_LINKS", str(folder))
    monkeypatch.setenv("UV_OFFLINE", "1")
    return folder


async def test_only_allowed_wheels_are_installed_once_and_none_of_their_code_runs_outside(
    backend, cache, index, tmp_path
):
    sandbox = await open_sandbox(Limits(timeout_s=60), cache, backends=[backend])
    sandbox.packages = Packages(tmp_path / "cache", read_allow_list(["greet=the-greeter", "sourced"]))
    draft = b"""
import greet
def change(): open(greet.__file__, "a")
def other(): import unlisted
def built(): import sourced
"""
    calls = [Call(expression=each) for each in ("greet.WORD", "change()", "other()", "built()")]
    first, second = await asyncio.gather(*(run_calls(sandbox, {"a.py": draft}, ["a.py"], calls) for _ in range(2)))
    word, change, other, built = first.outcomes
    assert (first, word.value) == (second, "'hello'")
    assert "OSError" in change.error_types
    assert (other.status, other.problem) == ("withheld", "needs the package `unlisted`")
    assert built.problem == "needs the package `sourced`, which could not be installed here"
    assert not (tmp_path / "marker").exists()

    (index / "the_greeter-1.0-py3-none-any.whl").unlink()
    sandbox.packages = Packages(tmp_path / "cache", sandbox.packages.allowed)
    files = {"test_a.py": b"import greet\nassert greet.WORD == 'hello'"}
    assert (await run_tests(sandbox, files, ["test_a.py"], []))["test_a.py"].status == "returned"
    assert (await sandbox.run({}, ["python", "-c", "import greet"])).exit_code == 1


def test_a_workspaces_own_modules_are_no_packages():
    files = {
        "src/requests/__init__.py": b"import os, yaml as y\nfrom . import flask\nfrom requests.flask import x",
        "src/requests/flask.py": b"\xef\xbb\xbffrom flask.json import dumps\r\ndef f(): import click, six",
        "six.py": b"import pandas as pd; pd.read_excel('a.xlsx')",
        "README.md": b"import scipy",
    }
    assert set(outside_imports(files)) == {"yaml", "flask.json", "click", "pandas", "openpyxl"}


async def test_the_allow_list_extends_the_default_and_refuses_what_is_no_package(cache):
    allowed = read_allow_list(["default", "nltk", "pandas=pandas==2.3.3"])
    assert [allowed[name] for name in ("discord", "nltk", "pandas")] == ["discord.py", "nltk", "pandas==2.3.3"]
    assert read_allow_list(["none"]) == {}
    for entry in ("--index-url", "x=./folder", "discord.py"):
        with pytest.raises(InputError, match="TERCET_SANDBOX_PACKAGES"):
            await open_sandbox(Limits(), cache, packages=[entry])
