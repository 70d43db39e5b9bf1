"""Keeps a server or a channel to a local model, and says which providers see the rest."""

from contextlib import suppress
from dataclasses import replace
from ipaddress import ip_address
from urllib.parse import urlsplit

from tercet_bot.jobs.app import App
from tercet_bot.jobs.rules import Rules
from tercet_bot.settings import Settings
from tercet_roles.request import Request
from tercet_tools.errors import ServiceError
from tercet_tools.models.discovery import likely_urls
from tercet_tools.models.spec import ModelSpec

NO_LOCAL_MODEL = "There is no local model. My operator can set TERCET_LOCAL_MODEL to a table in tercet.toml."


async def confine(app: App, server: str, request: Request) -> tuple[App, Request]:
    """The app and the request as this job may have them. Every model call and every recall starts from these."""
    rules, place = await app.servers.get(server, Rules), request.place
    if not rules.keeps_local(place.channel):
        # A note of a local channel's would otherwise leave the machine in this job's prompts.
        wider = tuple(audience for audience in place.wider if not rules.keeps_local(audience))
        return app, request.model_copy(update={"place": place.model_copy(update={"wider": wider})})
    if (name := local_model(app.settings)) is None:
        raise ServiceError(f"This place is kept to a local model. {NO_LOCAL_MODEL}")
    tools = replace(app.tools, models=app.tools.models.only(name), kept_local=True)
    return replace(app, tools=tools, settings=app.settings.model_copy(update={"fallback_model": ""})), request


def local_model(settings: Settings) -> str | None:
    """Its name in the catalog, where "" is the default model."""
    if settings.local_model:  # Any name but a table's would be asked of the default's server.
        return settings.local_model if settings.local_model in settings.models else None
    return "" if _is_here(settings.default_model) else None


def providers(settings: Settings) -> list[str]:
    """The hosts, other than the operator's own, that a job's prompts can go to."""
    specs = [settings.default_model, *settings.models.values()]
    own = settings.models.get(settings.local_model)
    return list(dict.fromkeys(_host(spec) for spec in specs if spec != own and not _is_own(spec, settings)))


def _is_own(spec: ModelSpec, settings: Settings) -> bool:
    """An operator who names another model, or none, has said that a server on loopback may be a proxy."""
    return spec.api == "embedded" or (not settings.local_model and _is_here(spec))


def _is_here(spec: ModelSpec) -> bool:
    if spec.api == "embedded":
        return True
    if spec.name.endswith(("-cloud", ":cloud")):  # Ollama passes these on to its own servers.
        return False
    with suppress(ValueError):
        return ip_address(_host(spec)).is_loopback
    return _host(spec) == "localhost"


def _host(spec: ModelSpec) -> str:
    return "" if spec.api == "embedded" else urlsplit(likely_urls(spec)[0]).hostname or ""
