"""What the plug-ins for a person's test file and for a repository's suite both do with pytest's tests."""

import asyncio
import inspect

import pytest

MAX_TEST_ID_CHARS = 400


class RunsCoroutines:
    @pytest.hookimpl(tryfirst=True)
    def pytest_pyfunc_call(self, pyfuncitem: pytest.Function) -> None:
        if inspect.iscoroutinefunction(test := pyfuncitem.obj):
            pyfuncitem.obj = lambda **fixtures: asyncio.run(test(**fixtures))


def shortened(test_id: str, index: int) -> str:
    """The index keeps two long ids apart."""
    return test_id if len(test_id) <= MAX_TEST_ID_CHARS else f"{test_id[:MAX_TEST_ID_CHARS]}...{index}"
