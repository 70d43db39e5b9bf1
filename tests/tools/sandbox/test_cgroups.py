"""A folder stands in for the kernel's cgroup files, so this shows what is written there, not that it is held."""

import os

import pytest

from tercet_tools.sandbox import cgroups
from tercet_tools.sandbox.limits import Limits
from tercet_tools.sandbox.opening import open_sandbox
from tercet_tools.sandbox.report import describe
from tercet_tools.units import MIB


@pytest.fixture
def service(tmp_path, monkeypatch):
    (folder := tmp_path / "tercet.service").mkdir()
    (folder / "cgroup.controllers").write_text("cpu memory pids\n")
    (folder / "cgroup.procs").write_text(f"{os.getpid()}\n")
    (tmp_path / "membership").write_text("0::/tercet.service\n")
    monkeypatch.setattr(cgroups, "MOUNT", tmp_path)
    monkeypatch.setattr(cgroups, "MEMBERSHIP", tmp_path / "membership")
    return folder


async def test_a_cgroup_is_used_only_where_it_is_delegated(service, cache, monkeypatch):
    assert "there is no cgroup" in describe(await open_sandbox(Limits(), cache))
    assert not (service / "cgroup.subtree_control").exists()

    monkeypatch.setattr(os, "listxattr", lambda folder: ["user.delegate"] if folder == service else [])
    assert "each in a cgroup" in describe(await open_sandbox(Limits(memory_mib=100), cache))
    assert (service / "tercet" / "cgroup.procs").read_text() == str(os.getpid())
    assert (service / "cgroup.subtree_control").read_text() == "+memory"
    run = {(each / "memory.max").read_text(): each for each in service.glob("run-*")}[str(164 * MIB)]
    assert int((run / "cgroup.procs").read_text()) != os.getpid()
    assert not cgroups.Cgroup(run).remove()
    (run / "memory.events").write_text("oom 1\noom_kill 1\n")
    assert cgroups.Cgroup(run).remove()
