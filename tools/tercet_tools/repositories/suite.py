"""Runs a repository's own tests in the sandbox."""

from collections.abc import Mapping, Sequence

from pydantic import Field

from tercet_tools.sandbox.outcomes import Outcome
from tercet_tools.sandbox.python import run_inside
from tercet_tools.sandbox.sandbox import Sandbox
from tercet_tools.units import MIB
from tercet_tools.values import Value

SUITE_TIMEOUTS = 12  # A suite gets this many times what one test gets, which is the sandbox's time limit.
MAX_REPORT_BYTES = 8 * MIB  # Some 50,000 tests.
WHOLE = "pytest"  # Stands for all tests when none could be collected.

_REACHED = "reached "


class SuiteRun(Value):
    """A key is a test's id, or the path of what could not be collected."""

    passed: tuple[str, ...] = ()
    problems: dict[str, Outcome] = Field(default_factory=dict)  # Failed, skipped, or could not be run.
    unreached: tuple[str, ...] = ()  # The time ran out first.
    reached: dict[str, tuple[str, ...]] = Field(default_factory=dict)  # `path:line` of what a failing test called.

    @property
    def failed(self) -> list[str]:
        return [key for key, outcome in self.problems.items() if outcome.status != "withheld"]


def was_skipped(outcome: Outcome) -> bool:
    return outcome.status == "withheld" and outcome.problem.startswith("was skipped")


async def run_suite(
    sandbox: Sandbox,
    files: Mapping[str, bytes],
    paths: Sequence[str] = (),
    *,
    first: Sequence[str] = (),
    like: SuiteRun | None = None,
    trace: bool = False,
) -> SuiteRun:
    """All tests that pytest finds, or those of `paths`. A run `like` an earlier one has time to do as much."""
    timeout_s = sandbox.limits.timeout_s
    order = {
        "paths": [f"./{path}" for path in paths],  # A path cannot pass for an option.
        "first": list(first),
        "skip": like.unreached if like else (),
        "trace": trace,
        "report_bytes": MAX_REPORT_BYTES,
        "test_timeout_s": timeout_s,
    }
    extra_s = timeout_s * SUITE_TIMEOUTS * (2 if like else 1)
    reported, rest = await run_inside(sandbox, files, "suite", order, extra_s=extra_s, extra_bytes=MAX_REPORT_BYTES)
    if not reported:
        return SuiteRun(problems={WHOLE: rest})
    traces = {key: outcome for key, outcome in reported.items() if key.startswith(_REACHED) and outcome}
    ran = {key: outcome for key, outcome in reported.items() if outcome and key not in traces}
    return SuiteRun(
        passed=tuple(key for key, outcome in ran.items() if outcome.status == "returned"),
        problems={key: outcome for key, outcome in ran.items() if outcome.status != "returned"},
        unreached=tuple(key for key, outcome in reported.items() if not outcome),
        reached={key.removeprefix(_REACHED): tuple(each.printed.splitlines()) for key, each in traces.items()},
    )
