"""What one model has shown of itself: what it refuses, so that it is not sent again, and whether it reasons."""

import re
from dataclasses import dataclass, field, replace

from autogen_core.models import LLMMessage, SystemMessage, UserMessage

from tercet_tools.models.calls import Call, Turn
from tercet_tools.models.faults import ModelError

OPTIONAL = ("temperature", "seed", "stop")
LIMIT = "max_tokens"
NEW_LIMIT = "max_completion_tokens"
# A smaller number in a refusal is a status or a version, and no limit on replies.
MIN_REPLY_LIMIT_TOKENS = 1024
REASONING_TOKENS = 8192  # Every provider takes them out of the reply's allowance.

_NO_TOOLS = re.compile(
    r"(?i)(?:support|unknown|unrecognized).{0,40}(?:tool|function.call)"
    r"|(?:tool|function.call).{0,40}(?:not (?:supported|enabled|allowed|permitted)|unsupported|requires)"
)
_ONE_TOOL = re.compile(r"tools(\[|\.)\d")  # The fault of one tool's schema is no reason to give up all.
_NO_SYSTEM = re.compile(
    r"(?i)developer instruction is not enabled|system role (is )?not supported|does not support 'system'"
    r"|only user and assistant roles"
)
_BAD_ECHO = re.compile(r"(?i)signature|thinking|reasoning")


@dataclass
class Quirks:
    refused: set[str] = field(default_factory=set)
    max_reply_tokens: int | None = None
    reasons: bool = False

    def allowance(self, call: Call) -> int:
        return call.max_tokens + REASONING_TOKENS * self.reasons

    def apply(self, call: Call) -> Call:
        """The call as this server takes it, with the limit on the reply among its options."""
        most = min(call.max_tokens, self.max_reply_tokens or call.max_tokens)
        options = {name: value for name, value in call.options.items() if name not in self.refused}
        if self.reasons and options.get("temperature") == 0:
            del options["temperature"]  # Greedy reasoning is apt to go round in circles, as Qwen's makers warn.
        options[NEW_LIMIT if LIMIT in self.refused else LIMIT] = most
        if "tools" in self.refused:
            call = replace(call, tools=())
        if "system" in self.refused:
            call = replace(call, messages=_without_system(list(call.messages)))
        return replace(
            call, max_tokens=most, options=options, prefill="" if "prefill" in self.refused else call.prefill
        )

    def learn(self, sent: Call, fault: ModelError) -> bool:
        """Whether the fault names something that was sent and can be done without."""
        # Servers refuse tools with any status. Once the model has called one, it is the conversation that is at fault.
        if sent.tools and len(sent.messages) <= 2 and _NO_TOOLS.search(fault.said) and not _ONE_TOOL.search(fault.said):
            self.refused.add("tools")
            return True
        if isinstance(sent.messages[0], SystemMessage) and len(sent.messages) > 1 and _NO_SYSTEM.search(fault.said):
            self.refused.add("system")
            return isinstance(sent.messages[1], UserMessage)
        if fault.kind != "request":
            return False
        said = fault.said.lower()
        named = {name for name in OPTIONAL if name in sent.options and re.search(rf"\b{name}(\b|_)", said)}
        if sent.prefill and "prefill" in said:
            named.add("prefill")
        if LIMIT in said or NEW_LIMIT in said:
            numbers = [int(digits) for digits in re.findall(r"\b\d+\b", said)]
            if limits := [number for number in numbers if MIN_REPLY_LIMIT_TOKENS <= number < sent.max_tokens]:
                self.max_reply_tokens = max(limits)
                return True
            if LIMIT in sent.options and NEW_LIMIT in said:
                named.add(LIMIT)
        self.refused |= named
        return bool(named)


def without_echoes(call: Call, fault: ModelError) -> Call | None:
    """The call as it may still be taken if its reasoning was refused, as after a secret in that was redacted."""
    has_echo = any(isinstance(each, Turn) and each.echo for each in call.messages)
    if not (has_echo and fault.kind == "request" and _BAD_ECHO.search(fault.said)):
        return None
    bare = [each.model_copy(update={"echo": None}) if isinstance(each, Turn) else each for each in call.messages]
    return replace(call, messages=bare)


def _without_system(messages: list[LLMMessage]) -> list[LLMMessage]:
    match messages:
        case [SystemMessage(content=system), UserMessage(content=asked) as user, *rest]:
            content = f"{system}\n\n{asked}" if isinstance(asked, str) else [system, *asked]
            return [user.model_copy(update={"content": content}), *rest]
    return messages
