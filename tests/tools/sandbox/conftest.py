import os
from pathlib import Path

import pytest

from tercet_tools.sandbox.limits import Limits
from tercet_tools.sandbox.opening import open_sandbox


@pytest.fixture(scope="session")
def cache(tmp_path_factory, worker_id):
    """One for all workers, as it is one for all of a user's processes."""
    if built := os.environ.get("BUILT_SANDBOX_CACHE"):  # For a user who can only read it.
        return Path(built)
    base = tmp_path_factory.getbasetemp()
    return (base if worker_id == "master" else base.parent) / "sandbox-cache"


@pytest.fixture(params=["bubblewrap", "sandlock"])
def backend(request):
    return request.param


@pytest.fixture(scope="session")
def opened():
    return {}


@pytest.fixture
def limited(backend, cache, opened):
    """Opens a sandbox with the given limits. A back end that does not work here fails the test."""

    async def limited(**limits):
        key = (backend, Limits(**limits))
        if key not in opened:
            opened[key] = await open_sandbox(Limits(**limits), cache, backends=[backend])
        assert opened[key].backend == backend, opened[key].fix
        return opened[key]

    return limited


@pytest.fixture
async def sandbox(limited):
    # The time limit only ends a hang, so it leaves room for a busy machine.
    return await limited(timeout_s=60, memory_mib=256, max_processes=8, disk_mib=2, max_output_bytes=100_000)
