"""An OpenAI-compatible server on loopback that says what a test tells it to."""

import asyncio
import inspect
from collections import deque
from dataclasses import dataclass, field

from aiohttp import web

from tests.rigs.model_rules import refusal

CHARS_PER_TOKEN = 4
MAX_REQUEST_BYTES = 64 * 2**20
SHUTDOWN_TIMEOUT_S = 0.1


@dataclass
class Request:
    body: dict
    headers: dict = field(default_factory=dict)

    @property
    def system(self):
        return self._said_by("system")

    @property
    def user(self):
        return self._said_by("user")

    @property
    def text(self):
        return self._said_by("system", "user", "assistant", "tool")

    def _said_by(self, *roles):
        return "\n".join(_text_of(message) for message in self.body["messages"] if message["role"] in roles)


@dataclass
class CutOff:
    """A reply that ran into `max_tokens`."""

    text: str


@dataclass
class Fail:
    """Any HTTP answer. A dict is sent as JSON and a string as it is."""

    status: int
    body: dict | str | None = None
    headers: dict | None = None


@dataclass
class Hold:
    """Keeps the caller waiting until `release()`, then gives `reply`."""

    reply: object = ""
    arrived: asyncio.Event = field(default_factory=asyncio.Event)
    hung_up: asyncio.Event = field(default_factory=asyncio.Event)
    _released: asyncio.Event = field(default_factory=asyncio.Event)

    def release(self):
        self._released.set()

    async def wait(self):
        self.arrived.set()
        try:
            await self._released.wait()
        except asyncio.CancelledError:
            self.hung_up.set()
            raise
        return self.reply


class ScriptedModel:
    """An item is a string, `CutOff`, `Fail`, `Hold`, a whole message as a dict, or a callable of the request.

    `continues` makes it pass for llama.cpp. Add routes to `app` before entering to make it pass for another server.
    """

    def __init__(self, *, name="scripted", context_tokens=None, continues=False):
        self.name = name
        self.context_tokens = context_tokens
        self.continues = continues
        self.requests = []
        self.unscripted = []
        self._queue = deque()
        self._rules = {}
        self.app = web.Application(client_max_size=MAX_REQUEST_BYTES)
        self.app.router.add_post("/v1/chat/completions", self._complete)
        self.app.router.add_get("/v1/models", self._list)

    async def __aenter__(self):
        self._runner = web.AppRunner(
            self.app, handler_cancellation=True, access_log=None, shutdown_timeout=SHUTDOWN_TIMEOUT_S
        )
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/v1"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    def replies(self, *items):
        self._queue.extend(items)
        return self

    def when(self, substring, *items):
        """Replies for requests whose system message holds `substring`, in place of earlier ones. The last repeats."""
        self._rules[substring] = deque(items)
        return self

    async def _list(self, _):
        entry = {"id": self.name, "object": "model", "owned_by": "llamacpp" if self.continues else "tests"}
        if self.context_tokens:
            entry["max_model_len"] = self.context_tokens
        return web.json_response({"object": "list", "data": [entry]})

    async def _complete(self, http):
        request = Request(await http.json(), dict(http.headers))
        self.requests.append(request)
        if broken := refusal(request.body):
            return _failure(Fail(400, {"error": {"message": broken}}))
        item = self._next(request)
        while callable(item) or isinstance(item, Hold):
            item = item.wait() if isinstance(item, Hold) else item(request)
            if inspect.isawaitable(item):
                item = await item
        return _failure(item) if isinstance(item, Fail) else _completion(request, item)

    def _next(self, request):
        for substring, items in self._rules.items():
            if substring in request.system:
                return items.popleft() if len(items) > 1 else items[0]
        if self._queue:
            return self._queue.popleft()
        self.unscripted.append(request)
        return Fail(400, {"error": {"message": "The test scripted no reply for this request."}})


def _text_of(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "\n".join(part["text"] for part in content if "text" in part)


def _failure(fail):
    if isinstance(fail.body, str):
        return web.Response(status=fail.status, text=fail.body, headers=fail.headers)
    body = {"error": {"message": "A scripted failure."}} if fail.body is None else fail.body
    return web.json_response(body, status=fail.status, headers=fail.headers)


def _completion(request, item):
    message = item if isinstance(item, dict) else {"content": item.text if isinstance(item, CutOff) else item}
    reason = "length" if isinstance(item, CutOff) else "tool_calls" if "tool_calls" in message else "stop"
    read, written = (len(text) // CHARS_PER_TOKEN + 1 for text in (request.text, _text_of(message)))
    return web.json_response(
        {
            "id": "scripted",
            "object": "chat.completion",
            "created": 0,
            "model": request.body["model"],
            "choices": [{"index": 0, "message": {"role": "assistant", **message}, "finish_reason": reason}],
            "usage": {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written},
        }
    )
