"""A job's calls of tools, as small print on its card. The transcript has each in full."""

from tercet_bot.discord.markdown import inline_code, plain
from tercet_roles.artifacts import Pool
from tercet_roles.handoffs.call import Called
from tercet_roles.wording import counted, one_line

MAX_SHOWN_CALLS = 4
MAX_PART_CHARS = 60


def call_lines(pool: Pool) -> list[str]:
    lines = list(dict.fromkeys(_line(called) for _, called in pool.holding(Called)))
    earlier = len(lines) - MAX_SHOWN_CALLS
    return [f"-# {counted(earlier, 'earlier call')}, in the transcript"] * (earlier > 0) + lines[-MAX_SHOWN_CALLS:]


def _line(called: Called) -> str:
    asked = f" {inline_code(one_line(called.asked, MAX_PART_CHARS))}" if called.asked else ""
    name, outcome = (plain(one_line(text, MAX_PART_CHARS)) for text in (called.tool, called.outcome))
    return f"-# 🔧 {name}{asked} → {outcome}"
