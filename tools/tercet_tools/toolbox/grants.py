"""The operator's list of tools, and what a grant in a team file comes to.

A grant is a built-in tool's name, a service's name, `service.tool`, or `*` for all that there is.
"""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Annotated, Self

from pydantic import ConfigDict, Field, SecretStr, model_validator

from tercet_tools.errors import InputError, ServiceError
from tercet_tools.values import Value

EVERY, NONE = "*", "none"
LOCAL = ("python", "memory", "planner")
BUILT_IN = (*LOCAL, "web_search", "read_page")

ServiceName = Annotated[str, Field(pattern=r"^[a-z][a-z0-9-]{0,19}$")]
WebAddress = Annotated[str, Field(pattern=r"^https?://[^\s/]+\S*$")]


class Service(Value):
    """An MCP server, or an HTTP API with an OpenAPI file."""

    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    command: tuple[str, ...] = ()
    env: dict[str, SecretStr] = Field(default_factory=dict)
    openapi: Path | None = None
    url: WebAddress | None = None
    headers: dict[str, SecretStr] = Field(default_factory=dict)
    query: dict[str, SecretStr] = Field(default_factory=dict)  # For an API that takes its key in the address.
    read_only: tuple[str, ...] = ()  # Names of its tools, with `*` for any characters, or HTTP methods.
    public: bool = False  # What it gives is no secret.
    servers: tuple[int, ...] = ()  # Only these Discord servers may use it.
    timeout_s: float = Field(30, gt=0, le=600)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.command) == bool(self.url or self.openapi):
            raise ValueError("give `command` or `url` for an MCP server, or `openapi` for an HTTP API")
        if not all(f"{name}{text}".isascii() and text.isprintable() for name, text in revealed(self.headers).items()):
            raise ValueError("a header holds a line break or a character that no key has; copy it again")
        return self

    @property
    def secrets(self) -> list[str]:
        """A service's error may quote a key without the `Bearer` before it."""
        values = [value for table in (self.env, self.headers, self.query) for value in revealed(table).values()]
        return [*values, *(value.rpartition(" ")[2] for value in values)]

    def unusable(self, name: str, cause: str, fix: str) -> ServiceError:
        return ServiceError(
            f"The service {name} cannot be used ({cause}). {fix}, or correct [services.{name}] in tercet.toml.",
            public=f"The tools of {name} cannot be used at the moment.",
        )

    def silent(self, name: str) -> ServiceError:
        return ServiceError(f"{name} gave no answer in {self.timeout_s:g} s. The call may or may not have been done.")


class Grants(Value):
    tools: tuple[str, ...] = BUILT_IN  # The built-in ones that are switched on.
    custom_tools: tuple[str, ...] = LOCAL  # The most that a server's own roles may have.
    services: dict[ServiceName, Service] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if taken := [name for name in self.services if name in BUILT_IN]:
            raise InputError(f"Rename [services.{taken[0]}] in tercet.toml: a built-in tool has that name.")
        if unknown := [name for name in self.tools if name not in (*BUILT_IN, NONE)]:
            raise InputError(f"TERCET_TOOLS names {unknown[0]!r}. Choose from: {', '.join(BUILT_IN)}, or {NONE}.")
        if mistakes := [mistake for name in self.custom_tools if name != NONE and (mistake := self.mistake(name))]:
            raise InputError(f"TERCET_CUSTOM_TOOLS {mistakes[0]}.")
        return self

    @property
    def known(self) -> list[str]:
        """A team may name one that is switched off. It then works without."""
        return [*BUILT_IN, *self.services]

    @property
    def for_custom_roles(self) -> list[str]:
        return self.known if EVERY in self.custom_tools else [name for name in self.custom_tools if name != NONE]

    def mistake(self, grant: str, *, custom: bool = False) -> str | None:
        """What is wrong with an entry of a role's `tools`, worded to follow "the role 'x'"."""
        choices = self.for_custom_roles if custom else self.known
        choose = f"Choose from: {', '.join(choices)}" if choices else "Take `tools` out"
        if grant not in (EVERY, *BUILT_IN) and grant.partition(".")[0] not in self.services:
            return f"names the unknown tool {grant!r}. {choose}"
        if custom and grant != EVERY and not covers(self.custom_tools, grant):
            return f"names the tool {grant!r}, which the operator has not granted to custom roles. {choose}"
        return None

    def narrowed(self, grants: Collection[str]) -> tuple[str, ...]:
        """What is left to a custom role of these, as the operator's settings stand now."""
        both = [each for each in grants if covers(self.custom_tools, each)]
        return tuple(dict.fromkeys([*both, *(each for each in self.for_custom_roles if covers(grants, each))]))


def covers(grants: Iterable[str], name: str) -> bool:
    return any(grant in (EVERY, name, name.partition(".")[0]) for grant in grants)


def revealed(table: Mapping[str, SecretStr]) -> dict[str, str]:
    return {name: value.get_secret_value() for name, value in table.items()}
