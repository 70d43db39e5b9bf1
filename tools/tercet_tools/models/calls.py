"""One call to a model, in AutoGen's types: what it holds, how large it is, and how its result is read."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from io import BytesIO
from typing import Any, Literal, Self

import PIL.Image
import PIL.ImageOps
from autogen_core import FunctionCall, Image
from autogen_core.models import AssistantMessage, CreateResult, LLMMessage, RequestUsage, SystemMessage, UserMessage
from autogen_core.tools import Tool, ToolSchema
from pydantic import BaseModel

from tercet_tools.errors import InputError
from tercet_tools.models.reasoning import OPEN, split_reasoning
from tercet_tools.models.tokens import estimate_tokens
from tercet_tools.values import Value

DEFAULT_REPLY_TOKENS = 4096
TOKENS_PER_MESSAGE = 8
# A chat template opens the reply, and may add a system message of its own.
TEMPLATE_TOKENS = 32
TOKENS_PER_PICTURE = 1600
MAX_PICTURE_SIDE_PX = 1092  # The largest square that Anthropic counts as TOKENS_PER_PICTURE.

ToolChoice = Tool | Literal["auto", "required", "none"]


class Echo(Value):
    """The reasoning behind a model's tool calls, in its API's own form. Many refuse a next step that lacks it."""

    model: str
    parts: dict[str, Any]


class Turn(AssistantMessage):
    """A model's tool calls, as part of a later prompt."""

    echo: Echo | None = None
    echo_tokens: int = 0


class Completion(CreateResult):
    reasoned: bool = False  # Also where the provider hides the reasoning.
    echo: Echo | None = None

    @classmethod
    def of(cls, result: CreateResult, *, reasoned: bool, echo: Echo | None) -> Self:
        return cls(**dict(result), reasoned=reasoned, echo=None if isinstance(result.content, str) else echo)

    def turn(self, calls: Sequence[FunctionCall]) -> Turn:
        """What to add to the conversation for those of its calls that get a result."""
        return Turn(
            # Servers parse the arguments of earlier calls, and would refuse every later step.
            content=[call if _is_object(call.arguments) else replace(call, arguments="{}") for call in calls],
            thought=(self.thought or "").strip() or None,
            source="assistant",
            echo=self.echo,
            echo_tokens=max(self.usage.completion_tokens - _tokens(list(calls)), 0) if self.echo else 0,
        )


@dataclass(frozen=True)
class Call:
    messages: Sequence[LLMMessage]
    max_tokens: int = DEFAULT_REPLY_TOKENS
    options: Mapping[str, Any] = field(default_factory=dict)  # By OpenAI's names.
    prefill: str = ""
    tools: Sequence[Tool | ToolSchema] = ()
    tool_choice: ToolChoice = "auto"
    json_output: bool | type[BaseModel] | None = None

    @property
    def conversation(self) -> list[LLMMessage]:
        started = [AssistantMessage(content=self.prefill, source="assistant")] if self.prefill else []
        return [*map(_plain, self.messages), *started]

    @property
    def schemas(self) -> list[ToolSchema]:
        return [tool.schema if isinstance(tool, Tool) else tool for tool in self.tools]

    def echoes(self, model: str) -> list[dict[str, Any] | None]:
        """One for each message that holds tool calls. After a move to the fallback model, some are another's."""
        turns = [
            each for each in self.messages if isinstance(each, AssistantMessage) and isinstance(each.content, list)
        ]
        echoes = [turn.echo if isinstance(turn, Turn) else None for turn in turns]
        return [echo.parts if echo and echo.model == model else None for echo in echoes]

    def prompt_tokens(self) -> int:
        messages = sum(TOKENS_PER_MESSAGE + _tokens(message.content) for message in self.conversation)
        messages += sum(message.echo_tokens for message in self.messages if isinstance(message, Turn))
        return TEMPLATE_TOKENS + messages + sum(estimate_tokens(json.dumps(schema)) for schema in self.schemas)

    def read(self, result: Completion, prompt_tokens: int) -> Completion:
        """The result with its usage filled in, the reasoning set apart, and the prefill in front."""
        usage = RequestUsage(
            prompt_tokens=result.usage.prompt_tokens or prompt_tokens,
            completion_tokens=result.usage.completion_tokens or _tokens(result.content) + _tokens(result.thought or ""),
        )
        content, thought = result.content, result.thought
        if isinstance(content, str):
            # A continuation may be in the middle of code, where a closing tag means nothing.
            if not self.prefill or content.lstrip().startswith(OPEN):
                reasoning, content = split_reasoning(content)
                thought = thought or reasoning or None
            # Newer versions of llama.cpp repeat the prefill, and older ones do not.
            if not content.lstrip().startswith(self.prefill.strip()):
                content = self.prefill + content
        reasoned = result.reasoned or (isinstance(content, str) and bool(thought and thought.strip()))
        return result.model_copy(update={"usage": usage, "content": content, "thought": thought, "reasoned": reasoned})


class Picture(Image):
    """Scaled and encoded once, by whichever thread makes it: AutoGen would encode it on the event loop."""

    def __init__(self, data: bytes) -> None:
        try:
            image = PIL.Image.open(BytesIO(data))
            image.thumbnail((MAX_PICTURE_SIDE_PX, MAX_PICTURE_SIDE_PX))
            super().__init__(PIL.ImageOps.exif_transpose(image))
        except (OSError, ValueError, PIL.Image.DecompressionBombError) as error:
            raise InputError("A picture could not be read. Send it again as a PNG or a JPEG.") from error
        self._encoded = super().to_base64()

    def to_base64(self) -> str:
        return self._encoded


def exchange(system: str, user: str, pictures: Sequence[bytes] = ()) -> list[LLMMessage]:
    parts: list[str | Image] = [user, *map(Picture, pictures)]
    asked = UserMessage(content=parts if pictures else user, source="user")
    return [SystemMessage(content=system), asked] if system else [asked]


def _is_object(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except ValueError:
        return False


def _plain(message: LLMMessage) -> LLMMessage:
    """AutoGen goes by a message's exact type."""
    if isinstance(message, Turn):
        return AssistantMessage(content=message.content, thought=message.thought, source=message.source)
    return message


def _tokens(content: object) -> int:
    if isinstance(content, list):
        return sum(map(_tokens, content))
    if isinstance(content, Image):
        return TOKENS_PER_PICTURE
    return estimate_tokens(content.model_dump_json() if isinstance(content, BaseModel) else str(content))
