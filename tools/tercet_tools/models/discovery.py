"""Asks a server where its API is, which models it has, and what the chosen one holds."""

from __future__ import annotations

import asyncio
import re
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlsplit

from tercet_tools.models.faults import ModelError
from tercet_tools.models.retries import retrying
from tercet_tools.models.spec import ANTHROPIC_HOST, ModelSpec
from tercet_tools.models.traits import Traits

if TYPE_CHECKING:
    from tercet_tools.models.clients import Client

LOOK_UP_TIMEOUT_S = 10.0
MAX_NAMES_SHOWN = 12
DESKTOP_CONTEXT_TOKENS = 4096  # What Ollama and LM Studio give a model on a usual machine.
OLLAMA_MAX_CALLS = 2  # By default it answers one at a time, and the time limit runs while the others wait.
MAX_LISTED_MODELS = 1000  # Anthropic's largest page. Its default is 20.
TOKENS_PER_MTOK = 1_000_000
DEFAULT_URLS = {"openai": "https://api.openai.com/v1", "anthropic": f"https://{ANTHROPIC_HOST}/v1"}
# As vLLM, OpenRouter, Groq, Mistral and Anthropic name it.
_CONTEXT_FIELDS = ("max_model_len", "context_length", "context_window", "max_context_length", "max_input_tokens")

Json = dict[str, Any]


def likely_urls(spec: ModelSpec) -> list[str]:
    """Where the API may be, the likeliest first."""
    given = (spec.base_url or DEFAULT_URLS[spec.api]).rstrip("/")
    url = re.sub(r"/(chat/completions|messages)$", "", given)
    if url != given or url.endswith("/v1"):
        return [url]
    if spec.api == "anthropic":
        return [f"{url}/v1"]
    return [url, f"{url}/v1"] if urlsplit(url).path else [f"{url}/v1", url]


async def discover(client: Client, spec: ModelSpec) -> tuple[str, Traits]:
    """The API's address and the model's traits."""
    url, entries = await _find_api(client, spec)
    name = spec.name or _only_name(url, entries)
    # A server with one model often answers to any name.
    entry = next((entry for entry in entries if entry["id"] == name), entries[0] if len(entries) == 1 else {})
    traits, root = _from_listing(name, entry), url.removesuffix("/v1")
    if entry.get("owned_by") == "llamacpp":
        return url, await _from_llama_cpp(client, root, traits)
    if entry.get("owned_by") == "organization_owner":
        return url, await _from_lm_studio(client, root, name, spec.timeout_s)
    may_be_ollama = spec.base_url and spec.api == "openai" and not _context_of(entry)
    if may_be_ollama and "version" in await _look_up(client, f"{root}/api/version"):
        return url, await _from_ollama(client, root, name, spec.timeout_s)
    return url, traits


async def _find_api(client: Client, spec: ModelSpec) -> tuple[str, list[Json]]:
    urls, page = likely_urls(spec), f"?limit={MAX_LISTED_MODELS}" * (spec.api == "anthropic")
    for url in urls:
        try:
            listing: Json = await retrying()(_listing, client, f"{url}/models{page}")
        except ModelError as fault:
            # A key may be good for calls and not for the list.
            if fault.kind != "key" or not spec.name:
                raise
            continue
        if "data" in listing:
            entries = listing["data"] if isinstance(listing["data"], list) else []
            return url, [entry for entry in entries if isinstance(entry, dict) and isinstance(entry.get("id"), str)]
    return urls[0], []


async def _listing(client: Client, url: str) -> Json:
    try:
        return await _fetch(client, url)
    except ModelError as fault:
        # Many servers have no list. One that is down or still loading must not be taken for one of those.
        if fault.kind == "key" or fault.status in (None, 502, 503, 504):
            raise
        return {}


async def _fetch(client: Client, url: str, body: Json | None = None, timeout_s: float = LOOK_UP_TIMEOUT_S) -> Json:
    try:
        async with asyncio.timeout(timeout_s):
            found = await client.fetch(url, body)
    except TimeoutError:
        raise client.endpoint.timed_out(timeout_s) from None
    if isinstance(found, list):  # As Together lists its models.
        return {"data": found}
    return found if isinstance(found, dict) else {}


async def _look_up(client: Client, url: str) -> Json:
    with suppress(ModelError):
        return await _fetch(client, url)
    return {}


def _only_name(url: str, entries: list[Json]) -> str:
    names: list[str] = sorted(entry["id"] for entry in entries)
    if len(names) == 1:
        return names[0]
    shown = ", ".join(names[:MAX_NAMES_SHOWN]) + (", ..." if len(names) > MAX_NAMES_SHOWN else "")
    has = f"has {len(names)} models: {shown}" if names else "lists no models"
    raise ModelError("model", f"No model is named, and the server at {url} {has}. Set TERCET_MODEL to the one to use.")


def _from_listing(name: str, entry: Json) -> Traits:
    inputs = _at(entry, "architecture", "input_modalities")
    return Traits.known(name).told(
        context_tokens=_context_of(entry),
        vision="image" in inputs if isinstance(inputs, list) else None,
        input_usd_per_mtok=_usd_per_mtok(_at(entry, "pricing", "prompt")),
        output_usd_per_mtok=_usd_per_mtok(_at(entry, "pricing", "completion")),
    )


async def _from_llama_cpp(client: Client, root: str, traits: Traits) -> Traits:
    props = await _look_up(client, f"{root}/props?model={quote(traits.name)}")
    return traits.told(
        continues=True,
        context_tokens=_count(_at(props, "default_generation_settings", "n_ctx")),
        max_calls=_count(props.get("total_slots")),
        vision=_at(props, "modalities", "vision"),
    )


async def _from_ollama(client: Client, root: str, name: str, timeout_s: float) -> Traits:
    """Ollama cuts a long prompt without a word, at a size that it picks when it loads the model."""
    try:
        shown = await _fetch(client, f"{root}/api/show", {"model": name})
    except ModelError as fault:
        if fault.status != 404:
            raise
        raise ModelError("model", f"Ollama at {root} has no model {name}. Run `ollama pull {name}`.") from None
    traits = Traits(name, DESKTOP_CONTEXT_TOKENS, vision="vision" in (shown.get("capabilities") or ()))
    if shown.get("remote_host"):  # Cloud models run at the size that they were trained for.
        family = _at(shown, "model_info", "general.architecture")
        return traits.told(context_tokens=_count(_at(shown, "model_info", f"{family}.context_length")))
    if stated := re.search(r"^num_ctx\s+(\d+)", shown.get("parameters") or "", re.MULTILINE):
        traits = traits.told(context_tokens=int(stated[1]))
    # With no prompt this only loads the model, at the size that our calls will get.
    with suppress(ModelError):
        await _fetch(client, f"{root}/api/generate", {"model": name, "stream": False}, timeout_s)
    loaded = (await _look_up(client, f"{root}/api/ps")).get("models") or ()
    names = (name.lower(), f"{name.lower()}:latest")
    size = _count(
        next((model.get("context_length") for model in loaded if str(model.get("name")).lower() in names), None)
    )
    return traits.told(context_tokens=size, cuts=bool(size), max_calls=OLLAMA_MAX_CALLS)


async def _from_lm_studio(client: Client, root: str, name: str, timeout_s: float) -> Traits:
    """Like Ollama, it loads a model at a size of its own choosing when the first call comes."""

    async def entry() -> Json:
        entries = (await _look_up(client, f"{root}/api/v0/models")).get("data") or ()
        return next((each for each in entries if _at(each, "id") == name), {})

    if (shown := await entry()).get("state") == "not-loaded":
        greeting = {"model": name, "messages": [{"role": "user", "content": "Hi"}], "max_tokens": 1}
        with suppress(ModelError):
            await _fetch(client, f"{root}/v1/chat/completions", greeting, timeout_s)
        shown = await entry()
    size = _count(shown.get("loaded_context_length"))
    return Traits(name, size or DESKTOP_CONTEXT_TOKENS, vision=shown.get("type") == "vlm")


def _context_of(entry: Json) -> int | None:
    sizes = [_at(entry, "top_provider", "context_length"), *map(entry.get, _CONTEXT_FIELDS)]
    return min(filter(None, map(_count, sizes)), default=None)


def _usd_per_mtok(usd_per_token: object) -> float | None:
    """OpenRouter's prices are decimal strings, and -1 where it will choose the model."""
    known = isinstance(usd_per_token, str) and re.fullmatch(r"\d+(\.\d+)?", usd_per_token)
    return float(known[0]) * TOKENS_PER_MTOK if known else None


def _count(value: object) -> int | None:
    return value if isinstance(value, int) and value > 0 else None


def _at(found: Any, *path: str) -> Any:
    for name in path:
        found = found.get(name) if isinstance(found, dict) else None
    return found
