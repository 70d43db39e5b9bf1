"""Fetches Pyodide, and packs pytest and `inside` for it."""

import hashlib
import io
import marshal
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Sequence
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from tercet_tools.sandbox.limits import Limits
from tercet_tools.sandbox.runtime import BUILD_TIMEOUT_S, INSIDE, PYTEST, built_once, copy_packages
from tercet_tools.units import MIB

VERSION = "314.0.8"
FILES = {
    "pyodide.mjs": "1bb8cc14f9405aaa7cd4e00c12edd0a8539de9cc026618d6ee5a9663f367dc70",
    "pyodide.asm.mjs": "22514b8be6980e28a02c8b1d6387ce8dfe666fc4edf8d547cff5dce29ff4d972",
    "pyodide.asm.wasm": "e14d49ceca9b4a0e274ea918f3a898de2d3880b6e5573a6cfe1a2267ecc70329",
    "python_stdlib.zip": "2bd3394a145bfbbe5bbc9d9d6ab9136abbb986c6fef6c142b3a2962227aa5c28",
    "pyodide-lock.json": "5dc2fc119108bc148c7457dc86e7675b5c87e1cafd420b9c34c1eaef7b36c010",
}
PAGE_BYTES = 64 * 1024
MAX_PAGES = 65536

_HERE = Path(__file__).parent
# Compiling is slow in WebAssembly, so all that a run imports is compiled once, by the Python that will read it.
_WARM_UP = f"""
import importlib._bootstrap_external as pyc, io, sys, zipfile
import _pytest.config, {INSIDE}.program, {INSIDE}.tests, {INSIDE}.unforked
_pytest.config.get_config()
loaded = [getattr(module, "__file__", None) or "" for module in list(sys.modules.values())]
with zipfile.ZipFile(packed := io.BytesIO(), "w") as out:
    for archive in ("/lib/python314.zip", "/site.zip"):
        with zipfile.ZipFile(archive) as sources:
            for name in sorted({{path.removeprefix(archive + "/") for path in loaded}} & {{*sources.namelist()}}):
                code = compile(sources.read(name), f"{{archive}}/{{name}}", "exec", dont_inherit=True)
                out.writestr(f"{{archive}}/{{name}}c".lstrip("/"), pyc._code_to_hash_pyc(code, bytes(8), False))
sys.stdout.buffer.write(packed.getvalue())
"""


def build_runtime(cache: Path) -> Path:
    if not find_spec("deno"):
        raise FileNotFoundError("the extra `portable` is not installed")
    own = [(_HERE / name).read_text("utf-8") for name in ("runtime.py", "start.mjs")]
    return built_once(cache, [*own, *map(metadata.version, PYTEST)], _build)


def command(runtime: Path, limits: Limits, _: Sequence[Path] = ()) -> list[str]:
    from deno import find_deno_bin

    pages = min(limits.memory_mib * MIB // PAGE_BYTES, MAX_PAGES)
    deno = [find_deno_bin(), "run", "--quiet", "--no-prompt", "--no-config", "--no-lock", "--no-remote", "--no-npm"]
    deno += ["--no-code-cache", f"--allow-read={str(runtime).replace(',', ',,')}"]
    deno += [f"--v8-flags=--wasm-max-mem-pages={pages}", str(runtime / "start.mjs"), str(limits.disk_mib * MIB)]
    return [sys.executable, "-P", str(_HERE / "keeper.py"), str(os.getpid()), *deno]


def _build(runtime: Path) -> None:
    shutil.copytree(_fetch(runtime.with_name(f"pyodide-{VERSION}")), runtime)
    shutil.copyfile(_HERE / "start.mjs", runtime / "start.mjs")
    with tempfile.TemporaryDirectory() as site:
        copy_packages(PYTEST, Path(site))
        shutil.make_archive(str(runtime / "site"), "zip", site)
    order = marshal.dumps({"files": {}, "argv": ["python", "-c", _WARM_UP], "env": {}})
    with zipfile.ZipFile(io.BytesIO(_start(runtime, "cold", len(order).to_bytes(8) + order))) as bytecode:
        for archive, prefix in (("python_stdlib.zip", "lib/python314.zip/"), ("site.zip", "site.zip/")):
            with zipfile.ZipFile(runtime / archive, "a") as target:
                for name in (name for name in bytecode.namelist() if name.startswith(prefix)):
                    target.writestr(name.removeprefix(prefix), bytecode.read(name))
    (runtime / "snapshot").write_bytes(_start(runtime, "snapshot"))


def _start(runtime: Path, mode: str, order: bytes = b"") -> bytes:
    start = [*command(runtime, Limits()), mode]
    ran = subprocess.run(start, input=order, capture_output=True, timeout=BUILD_TIMEOUT_S)
    if ran.returncode:
        raise OSError(ran.stderr.decode(errors="replace"))
    return ran.stdout


def _fetch(folder: Path) -> Path:
    """From npm, by Deno's own client, which runs no install scripts."""
    from deno import find_deno_bin

    if folder.exists():
        return folder
    with tempfile.TemporaryDirectory(dir=folder.parent) as downloads:
        env = {"DENO_TLS_CA_STORE": "system,mozilla", **os.environ, "DENO_DIR": downloads, "NO_COLOR": "1"}
        fetch = [find_deno_bin(), "cache", "--quiet", "--no-config", "--no-lock", f"npm:pyodide@{VERSION}"]
        ran = subprocess.run(fetch, cwd=downloads, env=env, capture_output=True, text=True, timeout=BUILD_TIMEOUT_S)
        if not (package := next(Path(downloads).glob(f"npm/**/pyodide/{VERSION}"), None)):
            raise OSError(f"Pyodide could not be downloaded from npm: {' '.join(ran.stderr.split())}")
        (checked := Path(downloads, "checked")).mkdir()
        for name, digest in FILES.items():
            if hashlib.sha256((package / name).read_bytes()).hexdigest() != digest:
                raise OSError(f"the download of Pyodide's {name} is not the published file")
            shutil.copyfile(package / name, checked / name)
        return checked.rename(folder)
