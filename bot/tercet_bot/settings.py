"""The operator's settings: the environment, then `.env`, then `tercet.toml`."""

import logging
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import platformdirs
from dotenv import set_key, unset_key
from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, SecretStr, ValidationError

from tercet_tools.configuration import nearest, parse_dotenv, parse_toml, read_text, warn_of_misspelt
from tercet_tools.errors import InputError
from tercet_tools.memory.notes import DEFAULT_EMBEDDER
from tercet_tools.models.spec import ModelSpec
from tercet_tools.repositories.hosts import GitHosts, GitHub, origins, repository_names
from tercet_tools.sandbox.backends import BACKENDS
from tercet_tools.sandbox.limits import Limits
from tercet_tools.toolbox.grants import BUILT_IN, LOCAL, Grants, Service, ServiceName
from tercet_tools.values import Value
from tercet_tools.web.hosts import PasteHost
from tercet_tools.web.searching import WebSearch

log = logging.getLogger(__name__)

PREFIX = "TERCET_"
SETTINGS_FILE = "tercet.toml"
TABLES: dict[str, type[Value]] = {"models": ModelSpec, "paste_hosts": PasteHost, "services": Service}
_LIMITS = Limits()


def _ids(value: object) -> object:
    ids = (
        value.replace(",", " ").split()
        if isinstance(value, str)
        else value
        if isinstance(value, list | tuple)
        else [value]
    )
    if not all(str(each).isascii() and str(each).isdigit() for each in ids):
        raise ValueError("give servers' numeric ids, separated by commas (right-click a server, Copy Server ID)")
    return ids


def _web_address(url: str) -> str:
    if not url.startswith(("http://", "https://", "ws://", "wss://")):
        raise ValueError("give a whole URL, with http://, https://, ws:// or wss://")
    return url.rstrip("/")


def _host_and_port(address: str) -> str:
    host, _, port = address.rpartition(":")
    if not (host and "/" not in host and port.isascii() and port.isdigit() and int(port) < 2**16):
        raise ValueError("give HOST:PORT, with no scheme before it")
    return address


Address = Annotated[str, AfterValidator(_host_and_port)]
Url = Annotated[str, AfterValidator(_web_address)]
Names = Annotated[tuple[str, ...], BeforeValidator(lambda v: v.replace(",", " ").split() if isinstance(v, str) else v)]
Tokens = Annotated[int, Field(gt=0)]
Usd = Annotated[float, Field(gt=0)]


class Settings(Value):
    """The docstrings of the fields become the table in docs/settings.md."""

    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True, str_strip_whitespace=True)

    home: Path = Field(default_factory=lambda: platformdirs.user_data_path("tercet"))
    """Folder for all state. Models and the sandbox's packages go to the cache folder. Unset: The user's data folder."""
    discord_token: SecretStr | None = None
    """The bot's token. Unset: `serve` explains how to get one."""
    servers: Annotated[tuple[int, ...], BeforeValidator(_ids)] = ()
    """Ids of the servers to serve. Unset: All, if the application is private; else those that its owner approves."""
    dms: bool = False
    """Whether members of served servers may ask by direct message."""
    member_actions_per_minute: int = Field(30, gt=0)
    """Mentions, commands and presses that one member may make in a minute."""
    retention_days: float = Field(180, ge=0)
    """How long jobs, the notes that they left and the audit log are kept. 0 keeps them for good."""
    removal_grace_days: float = Field(14, gt=0)
    """How long a server's data outlasts the bot's removal."""
    privacy_url: Url | None = None
    """Your privacy policy, which `/privacy` links to. Unset: No link."""
    local_model: str = ""
    """The `[models.NAME]` table that serves places kept to a local model, or `none`.
    Unset: The default model, if it is embedded or on loopback."""
    paste_hosts: tuple[PasteHost, ...] = ()
    searxng_url: Url | None = None
    """Your SearXNG. It turns on [web search and page reading](research.md#turning-on-the-web). Unset: Off."""
    brave_key: SecretStr | None = None
    """A key for Brave's Search API, which turns them on too. Unset: Off."""
    brave_url: Url = WebSearch().brave_url
    """A proxy for that API. Unset: Brave."""
    git_hosts: Annotated[Names, AfterValidator(origins)] = ()
    """Hosts whose public repositories a request may link to, as in `github.com, codeberg.org`."""
    github_token: SecretStr | None = None
    """A token with which managers may open draft pull requests. Unset: No button."""
    github_repositories: Annotated[Names, AfterValidator(repository_names)] = ()
    """The repositories (`owner/name`) on which they may. Unset: No button."""
    github_servers: Annotated[tuple[int, ...], BeforeValidator(_ids)] = ()
    """Ids of the servers whose managers may. Unset: The server in `TERCET_SERVERS` if it names only one, else none."""
    github_url: Url = GitHub().url
    """The address of a GitHub Enterprise Server. Unset: GitHub's."""
    github_api_url: Url = GitHub().api_url
    """The address of its API. Unset: GitHub's."""
    discord_api_url: Url | None = None
    """A proxy for Discord's REST API, ending in `/api/v10`. Unset: Discord."""
    discord_gateway_url: Url | None = None
    """A proxy for its gateway. Unset: Discord."""

    model: str = ""
    """The default [model](models.md). Unset: The embedded model."""
    base_url: str | None = None
    """Its server. Unset: The provider that its name suggests."""
    api_key: SecretStr | None = None
    """Its key."""
    context_tokens: int | None = None
    """Its context size. Unset: As its server tells."""
    vision: bool | None = None
    """Whether it sees pictures. Unset: As its server tells."""
    function_calling: bool | None = None
    """`false` for a server that ignores functions without saying so. Tools are then
    [called in text](tools.md#what-the-model-sees). Unset: Used until the server refuses it."""
    input_usd_per_mtok: float | None = None
    """Its price for a million tokens read, which money budgets need. Unset: Unknown, except on OpenRouter."""
    output_usd_per_mtok: float | None = None
    """Its price for a million tokens written. Unset: Unknown, except on OpenRouter."""
    models: dict[str, ModelSpec] = Field(default_factory=dict)

    tools: Names = BUILT_IN
    """The built-in [tools](tools.md) that exist, or `none`. Unset: All."""
    custom_tools: Names = LOCAL
    """The tools and services that a server's own roles may have, or `none`."""
    custom_models: Names = ()
    """The models, beside the default, that a server's own roles may name."""
    services: dict[ServiceName, Service] = Field(default_factory=dict)

    embedder: str = DEFAULT_EMBEDDER
    """The [memory's](memory.md) embedding model, or `none`."""
    database_url: SecretStr | None = None
    """A PostgreSQL database, as `postgresql://USER:PASSWORD@HOST/NAME`. Unset: `tercet.db` in `TERCET_HOME`."""
    qdrant_url: Url | None = None
    """A Qdrant server. Unset: Local mode."""
    qdrant_api_key: SecretStr | None = None
    """Its key."""
    temporal_address: Address | None = None
    """A Temporal server, as `HOST:PORT`. With it, `tercet worker` runs the jobs. Unset: `serve` runs them."""
    temporal_queue: str = Field("tercet", pattern=r"^[\w.-]{1,100}$")
    """The task queue. Two bots in one Temporal namespace need one each."""
    takeover_s: float = Field(8, ge=2)
    """How long a worker may be silent before another takes its jobs."""

    log_format: Literal["text", "json"] = "text"
    """`text`, or `json` for one object a line."""
    monitor_address: Address | Literal["off"] | None = None
    """Where `/health` and `/metrics` are served, as `HOST:PORT`, or `off`.
    Unset: `127.0.0.1`, on the first free port from 9464."""
    otlp_url: Url | None = None
    """An OpenTelemetry collector's HTTP address, for traces. Unset: No traces."""

    sandbox_backends: Names = tuple(BACKENDS)
    """The [sandbox's](sandbox.md) back ends, in the order tried."""
    sandbox_packages: Names = ("default",)
    """The [packages](sandbox.md#packages) that code may import."""
    sandbox_max_running: int | None = Field(None, gt=0)
    """Runs at once; the rest wait. Unset: One for each core."""
    sandbox_timeout_s: float = Field(_LIMITS.timeout_s, gt=0)
    """A run's [limit](sandbox.md#limits) on time."""
    sandbox_memory_mib: int = Field(_LIMITS.memory_mib, gt=0)
    """Its limit on memory."""
    sandbox_max_processes: int = Field(_LIMITS.max_processes, gt=0)
    """Its limit on processes."""
    sandbox_disk_mib: int = Field(_LIMITS.disk_mib, gt=0)
    """Its limit on files."""
    sandbox_max_output_bytes: int = Field(_LIMITS.max_output_bytes, gt=0)
    """Its limit on output."""

    max_running_jobs: int = Field(16, gt=0)
    """Jobs that `serve`, or each worker, runs at once."""
    question_timeout_s: float = Field(300, gt=0)
    """How long a question waits before it takes its default."""
    fallback_model: str = ""
    """The model that a job moves to in an outage: a `[models.NAME]` table, or another name on the same server."""
    outage_wait_s: float = Field(1800, ge=0)
    """How long an outage may hold a job in Discord before it ends with `error`."""
    catch_up_s: float = Field(3600, ge=0, le=7 * 86_400)
    """The greatest age of a missed mention that is still answered. 0 answers none; a week at most."""
    job_tokens: Tokens = 300_000
    """The [budget](#budgets) for each job, in tokens."""
    member_day_tokens: Tokens = 1_000_000
    """For each member, a day."""
    server_day_tokens: Tokens = 3_000_000
    """For each server, a day."""
    server_month_tokens: Tokens = 30_000_000
    """For each server, a month."""
    job_usd: Usd = 1
    """The budget for each job, in US dollars."""
    member_day_usd: Usd = 2
    """For each member, a day."""
    server_day_usd: Usd = 5
    """For each server, a day."""
    server_month_usd: Usd = 50
    """For each server, a month."""

    @property
    def cache(self) -> Path:
        return platformdirs.user_cache_path("tercet")

    @property
    def default_model(self) -> ModelSpec:
        if self.model in self.models:
            return self.models[self.model]
        shared = {name: getattr(self, name) for name in ModelSpec.model_fields.keys() & Settings.model_fields.keys()}
        return ModelSpec(name=self.model, **shared)

    @property
    def grants(self) -> Grants:
        return Grants(tools=self.tools, custom_tools=self.custom_tools, services=self.services)

    @property
    def limits(self) -> Limits:
        return Limits(**{name: getattr(self, f"sandbox_{name}") for name in Limits.model_fields})

    @property
    def database(self) -> str:
        if self.database_url:
            return self.database_url.get_secret_value()
        return f"sqlite:///{self.home / 'tercet.db'}"

    @property
    def web(self) -> WebSearch:
        return WebSearch(**{name: getattr(self, name) for name in WebSearch.model_fields})

    @property
    def git(self) -> GitHosts:
        github = GitHub(**{name: getattr(self, f"github_{name}") for name in GitHub.model_fields})
        return GitHosts(allowed=self.git_hosts, github=github)

    @property
    def secrets(self) -> list[str]:
        of_models = (self.api_key, *(spec.api_key for spec in self.models.values()))
        keys = (self.discord_token, self.database_url, self.qdrant_api_key, *of_models)
        of_services = [secret for service in self.services.values() for secret in service.secrets]
        return of_services + [key.get_secret_value() for key in (*keys, self.github_token, self.brave_key) if key]


def variable(name: str) -> str:
    """A setting's name in the environment."""
    return name.upper() if name == "discord_token" else f"{PREFIX}{name.upper()}"


def load_settings() -> Settings:
    given = {**_from_variables(_dotenv(Path(".env"))), **_from_variables(os.environ)}
    try:
        home = Path(given.get("home") or Settings().home).expanduser().absolute()
    except RuntimeError as error:
        raise InputError("Correct TERCET_HOME: the user after its ~ is unknown. Give the whole path.") from error
    variables = {**_from_variables(_dotenv(home / ".env")), **given}
    try:
        settings = Settings.model_validate({**read_toml(home / SETTINGS_FILE), **variables, "home": home})
        _ = settings.default_model, settings.grants
    except ValidationError as error:
        raise InputError(_explain(error, home, variables)) from error
    return settings


def save_settings(home: Path, values: Mapping[str, str]) -> None:
    """Changes the home's `.env` in one step, and leaves it readable by its owner alone. "" removes a setting."""
    path = (home / ".env").resolve()
    try:
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder) / path.name
            draft.touch(mode=0o600)
            draft.write_text(_read(path), encoding="utf-8")
            for name, value in values.items():
                if value:
                    set_key(draft, variable(name), value)
                elif variable(name) in _dotenv(draft):
                    unset_key(draft, variable(name))
            draft.replace(path)
    except OSError as error:
        raise InputError(f"{path} could not be written: {error.strerror}. Make its folder writable.") from error


def set_outside_home(name: str) -> str | None:
    """Where a setting is given that comes before the home's files, if anywhere."""
    sources = {"the environment": os.environ, str(Path(".env").absolute()): _dotenv(Path(".env"))}
    return next((where for where, given in sources.items() if (given.get(variable(name)) or "").strip()), None)


def read_toml(path: Path) -> dict[str, Any]:
    return parse_toml(path, _read(path))


def _dotenv(path: Path) -> Mapping[str, str | None]:
    if not os.access(path.parent, os.X_OK):  # As when sudo starts Tercet in another user's folder.
        return {}
    if not path.exists() and (misnamed := path.with_name(".env.txt")).exists():
        log.warning("%s is not read. Rename it to .env, without the ending that the editor added.", misnamed)
    return parse_dotenv(path, _read(path), [variable(name) for name in Settings.model_fields])


def _read(path: Path) -> str:
    try:
        return read_text(path) if path.is_file() else ""
    except OSError as error:
        raise InputError(f"{path} could not be read ({error}). Save it as text that this user may read.") from error


def _from_variables(variables: Mapping[str, str | None]) -> dict[str, str]:
    names = {variable(name): name for name in Settings.model_fields}
    warn_of_misspelt(variables, names, PREFIX)
    return {names[key]: value for key, value in variables.items() if key in names and value and value.strip()}


def _explain(error: ValidationError, home: Path, variables: Mapping[str, str]) -> str:
    first = error.errors()[0]
    name, *inner = map(str, first["loc"])
    if first["type"] == "extra_forbidden":
        *tables, key = name, *inner
        shape = TABLES[name] if tables else Settings
        hint = nearest(key.lower().removeprefix(PREFIX.lower()), shape.model_fields)
        return f"{home / SETTINGS_FILE} holds {'.'.join((*tables, key))!r}, which is no setting.{hint}"
    where = variable(name) if name in variables else f"{'.'.join((name, *inner))} in {home / SETTINGS_FILE}"
    return f"Correct {where}: {first['msg'].removeprefix('Value error, ')}."
