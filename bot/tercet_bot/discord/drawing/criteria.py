"""A project's table of criteria as lines, since Discord draws no tables."""

from collections.abc import Sequence

from tercet_bot.discord.markdown import clip, inline_code, length, plain
from tercet_roles.handoffs.project import CRITERIA, Criterion
from tercet_roles.wording import one_line

MARKS = {"passes": "☑️", "fails": "❌", "not checked": "❔"}
MAX_TABLE_UNITS = 1400
MAX_TEXT_UNITS = 130
MAX_DETAIL_CHARS = 90


def criteria_rows(criteria: Sequence[Criterion]) -> list[str]:
    """Where not all fit, the oldest that pass are left to the zip."""
    shown = list(criteria)
    for row in sorted(criteria, key=lambda row: (row.state != "passes", row.state == "fails", row.number)):
        if length("\n".join(map(_row, shown))) > MAX_TABLE_UNITS:
            shown.remove(row)
    left = [row for row in criteria if row not in shown]
    state = ", which pass," if all(row.state == "passes" for row in left) else ""
    return [*map(_row, shown), *([f"-# And {len(left)} more{state} in `{CRITERIA}`."] if left else [])]


def _row(row: Criterion) -> str:
    more = f" and {len(row.checks) - 1} more" if row.checks[1:] else ""
    check = f"{inline_code(one_line(row.checks[0], MAX_DETAIL_CHARS))}{more}" if row.checks else ""
    detail = one_line(row.detail, MAX_DETAIL_CHARS)
    said = {
        "passes": check,
        "fails": f"{check} fails: {inline_code(detail)}",
        "not checked": f"not checked: {check} {plain(detail)}" if check else "not checked",
    }
    return f"{MARKS[row.state]} **AC{row.number}** {clip(plain(row.text), MAX_TEXT_UNITS)}\n-# {said[row.state]}"
