"""One call of a tool, as the fronts draw it."""

import json
from typing import Any, Literal

from tercet_tools.values import Value


class Called(Value):
    type: Literal["called"] = "called"
    tool: str
    arguments: dict[str, Any]  # Long ones are cut.
    result: str
    ending: Literal["worked", "failed", "declined"]
    is_example: bool = False  # It worked, is whole, and was made before the job had read anything private.
    private_to: str = ""  # The service whose private data it gave.

    @property
    def asked(self) -> str:
        """A lone argument needs no name."""
        texts = {name: value if isinstance(value, str) else _json(value) for name, value in self.arguments.items()}
        named = (f"{name}={text}" for name, text in texts.items())
        return " ".join((", ".join(named if len(texts) > 1 else texts.values())).split())

    @property
    def outcome(self) -> str:
        """In a line: the start of a result, or an error's last words."""
        lines = self.result.strip().splitlines() or ["done"]
        if self.ending == "worked":
            return lines[0] + " …" * (len(lines) > 1)
        last = lines[-1] if self.tool == "python" else lines[0]
        return "not allowed" if self.ending == "declined" else f"failed: {last.removeprefix('Error: ')}"


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
