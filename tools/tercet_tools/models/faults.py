"""Why a model could not be used, and what to do about it."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Literal

from tercet_tools.errors import ServiceError
from tercet_tools.redaction import MASK

MAX_DETAIL_CHARS = 400
# By default llama.cpp promises its whole context to each of four slots, and ends all their calls when it is full.
CROWDED = "Context size has been exceeded"

Kind = Literal["key", "url", "model", "credit", "context", "rate", "outage", "timeout", "reply", "request", "setup"]

_PUBLIC: dict[Kind, str] = {
    "key": "The model's provider did not accept this bot's key. Its operator has to correct it.",
    "url": "The model's address is wrong. This bot's operator has to correct it.",
    "model": "The chosen model is not available. This bot's operator has to choose another.",
    "credit": "The model's account is out of credit. This bot's operator has to top it up.",
    "context": "That is more than the model can read at once. Try a shorter request or fewer files.",
    "rate": "The model's provider is limiting requests. Try again in a few minutes.",
    "outage": "The model is not answering. Try again later.",
    "timeout": "The model took too long to answer. Try again later.",
    "reply": "The model's server sent an answer that could not be read. Try again later.",
    "request": "The model's provider refused the request.",
    "setup": "The model could not be started. This bot's operator can see why in the log.",
}

_ADVICE: dict[Kind, tuple[str, str]] = {
    "key": ("did not accept the key", "Set TERCET_API_KEY (api_key in a [models] table) to a key for that server."),
    "url": ("has no chat API", "Correct TERCET_BASE_URL (base_url in a [models] table); most end in /v1."),
    "model": ("does not offer that model", "Correct TERCET_MODEL (name in a [models] table)."),
    "credit": ("says that the account has no credit", "Add credit, or use another key."),
    "context": ("found the prompt too long", "Set TERCET_CONTEXT_TOKENS to what it really holds, or send less."),
    "rate": ("is limiting the rate of calls", "Try again later, or lower max_calls in a [models] table."),
    "outage": ("is failing", "Try again later, or look at its log or status page."),
    "reply": ("answered with no completion", "Check that TERCET_BASE_URL is an API's address, not a web page's."),
    "request": ("refused the request", "Check that TERCET_MODEL is a chat model, or try another."),
}

# Providers disagree on the status for these, so the words decide.
_NO_CREDIT = re.compile(
    r"insufficient[_ ](quota|credit|balance|funds)|credit balance|billing_hard_limit|API usage limits", re.I
)
_TOO_LONG = re.compile(r"context[_ ](length|size|window)|(prompt|input) is too long|input token count", re.I)
_BAD_KEY = re.compile(r"api[_ -]?key", re.I)
_NO_MODEL = re.compile(
    r"model_not_found|(invalid|unknown|valid|no such) model|^model: |"
    r"\bmodels?\b.{0,120}(not found|not exist|not available)|no endpoints found|"
    r"only supported in v1/responses|not a chat model",
    re.I,
)
_FLAGGED = re.compile(r"moderation|flagged|guardrail", re.I)
_WAIT = re.compile(r"(?:retry|try again) in (\d+(?:\.\d+)?)s", re.I)  # Gemini sends no Retry-After.


class ModelError(ServiceError):
    def __init__(
        self,
        kind: Kind,
        message: str,
        *,
        status: int | None = None,
        said: str = "",
        retry_after_s: float | None = None,
        reached: bool = False,
    ) -> None:
        """`said` is the server's own words. `reached` is whether the model may have read the prompt."""
        super().__init__(message, public=_PUBLIC[kind])
        self.kind = kind
        self.status = status
        self.said = said
        self.retry_after_s = retry_after_s
        self.reached = reached


@dataclass(frozen=True, repr=False)
class Endpoint:
    """A server, and the wording of its faults."""

    url: str
    key: str = ""

    def refused(self, status: int, body: object, headers: Mapping[str, str]) -> ModelError:
        said, code = _read_error(body)
        kind = _kind(status, f"{said} {code}")
        wait_s = _retry_after_s(headers.get("retry-after") or next(iter(_WAIT.findall(said)), ""))
        if status == 402 and wait_s is not None:  # OpenRouter has set the credit aside for calls in flight.
            kind = "rate"
        return self._fault(kind, status, said, retry_after_s=wait_s)

    def unreadable(self, body: object) -> ModelError:
        """For a 200. OpenRouter sends one before it knows that its upstream will fail, and then the error."""
        error = body.get("error") if isinstance(body, dict) else None
        if isinstance(error, dict) and isinstance(error.get("code"), int):
            return self.refused(error["code"], body, {})
        return self._fault("reply", 200, _read_error(body)[0])

    def unreachable(self, cause: BaseException | None) -> ModelError:
        # Each SDK has its own copy of httpx, so only the names of the classes are the same.
        name = type(cause).__name__
        connected = not name.startswith(("Connect", "Proxy"))
        return ModelError(
            "outage",
            f"The model server at {self.url} {'hung up' if connected else 'could not be reached'} "
            f"({self._tidy(str(cause or '')) or name}). Start it, or correct TERCET_BASE_URL.",
            reached=connected,
        )

    def timed_out(self, timeout_s: float) -> ModelError:
        return ModelError(
            "timeout",
            f"The model server at {self.url} did not answer within {timeout_s:g} s. "
            "Use a faster model, or raise timeout_s in a [models] table.",
            reached=True,
        )

    def _fault(self, kind: Kind, status: int, said: str, retry_after_s: float | None = None) -> ModelError:
        cause, fix = _ADVICE[kind]
        said = self._tidy(said)
        if kind == "url" and not self.url.endswith("/v1"):
            fix += f" Try {self.url}/v1."
        if retry_after_s:
            cause += f", and asks for a wait of {retry_after_s:.0f} s"
        message = f"The model server at {self.url} {cause} (HTTP {status}: {said or 'no details'}). {fix}"
        return ModelError(kind, message, status=status, said=said, retry_after_s=retry_after_s, reached=status == 200)

    def _tidy(self, text: str) -> str:
        if self.key:
            text = re.sub(rf"(?<![A-Za-z]){re.escape(self.key)}(?![A-Za-z])", MASK, text)
        return " ".join(text.split())[:MAX_DETAIL_CHARS]


def _read_error(body: object) -> tuple[str, str]:
    """The message and the code, from any of the shapes that servers use."""
    if isinstance(body, list) and body:
        return _read_error(body[0])
    if not isinstance(body, dict):
        return str(body or ""), ""
    if body.get("error") and "message" not in body:
        return _read_error(body["error"])
    if isinstance(body.get("metadata"), dict) and (raw := body["metadata"].get("raw")):
        # OpenRouter says only "Provider returned error", and keeps the provider's own answer here.
        with suppress(ValueError, TypeError):
            raw = json.loads(raw)
        return _read_error(raw)
    return str(body.get("message") or body.get("detail") or body), f"{body.get('code', '')} {body.get('type', '')}"


def _kind(status: int, words: str) -> Kind:
    if status == 402 or _NO_CREDIT.search(words):
        return "credit"
    if status == 429:
        return "rate"
    if status == 413 or (_TOO_LONG.search(words) and CROWDED not in words):
        return "context"
    if status >= 500 or status in (408, 409) or CROWDED in words:
        return "outage"
    if status == 403 and _FLAGGED.search(words):
        return "request"
    if status != 401 and _NO_MODEL.search(words):
        return "model"
    if status in (401, 403) or _BAD_KEY.search(words):
        return "key"
    return "url" if status in (404, 405) or status < 400 else "request"


def _retry_after_s(value: str) -> float | None:
    if re.fullmatch(r"\d+(\.\d+)?", value):
        return float(value)
    try:
        return max(0.0, (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds())
    except (ValueError, TypeError):
        return None
