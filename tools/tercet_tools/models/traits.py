"""What a model holds, sees and costs: from the settings, else from its server, else from a table."""

import logging
from dataclasses import asdict, dataclass, replace
from typing import Any

from tercet_tools.models.spec import ModelSpec

log = logging.getLogger(__name__)

DEFAULT_CONTEXT_TOKENS = 8192
DEFAULT_MAX_CALLS = 8

# The start of a name, its context in tokens, and whether it reads pictures. The first match counts.
_KNOWN = (
    ("claude", 200_000, True),
    ("gemini", 1_000_000, True),
    ("gpt-6", 128_000, True),
    ("gpt-5", 128_000, True),
    ("gpt-4.1", 1_000_000, True),
    ("gpt-4o", 128_000, True),
    ("o3-mini", 200_000, False),
    ("o3", 200_000, True),
    ("o4", 200_000, True),
    ("deepseek-v4", 128_000, False),
    ("deepseek-chat", 64_000, False),
    ("deepseek-reasoner", 64_000, False),
)


@dataclass(frozen=True)
class Traits:
    name: str
    context_tokens: int = DEFAULT_CONTEXT_TOKENS
    vision: bool = False
    continues: bool = False
    max_calls: int = DEFAULT_MAX_CALLS
    input_usd_per_mtok: float | None = None
    output_usd_per_mtok: float | None = None
    function_calling: bool = True
    cuts: bool = False  # The server drops part of a longer prompt, and does not say so.

    @classmethod
    def known(cls, name: str) -> "Traits":
        bare = name.rpartition("/")[2].lower()
        for start, context_tokens, vision in _KNOWN:
            if bare.startswith(start):
                return cls(name, context_tokens, vision)
        return cls(name)

    def told(self, **traits: Any) -> "Traits":
        """A copy with each of the given traits that is not None."""
        return replace(self, **{name: value for name, value in traits.items() if value is not None})

    def under(self, spec: ModelSpec) -> "Traits":
        traits = self.told(**spec.model_dump(include=asdict(self).keys() - {"name"}))
        if self.cuts and traits.context_tokens > self.context_tokens:
            log.warning(
                "%s is loaded with a context of %d tokens, so Tercet keeps to that and not to the %d of its setting. "
                "Raise it at the server: for Ollama, with OLLAMA_CONTEXT_LENGTH.",
                *(self.name, self.context_tokens, traits.context_tokens),
            )
            return traits.told(context_tokens=self.context_tokens)
        return traits
