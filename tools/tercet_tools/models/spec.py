"""What an operator says about a model."""

from typing import Literal
from urllib.parse import urlsplit

from pydantic import ConfigDict, Field, SecretStr, field_validator

from tercet_tools.values import Value

DEFAULT_TIMEOUT_S = 600.0
MIN_CONTEXT_TOKENS = 256
ANTHROPIC_HOST = "api.anthropic.com"


class ModelSpec(Value):
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    name: str = ""
    base_url: str | None = None
    api_key: SecretStr | None = None
    provider: Literal["openai", "anthropic"] | None = None
    context_tokens: int | None = Field(default=None, ge=MIN_CONTEXT_TOKENS)
    max_calls: int | None = Field(default=None, ge=1)
    timeout_s: float = Field(default=DEFAULT_TIMEOUT_S, gt=0)
    vision: bool | None = None
    function_calling: bool | None = None
    input_usd_per_mtok: float | None = Field(default=None, ge=0)
    output_usd_per_mtok: float | None = Field(default=None, ge=0)

    @field_validator("base_url")
    @classmethod
    def _is_a_web_address(cls, url: str | None) -> str | None:
        if not url or not url.strip():
            return None
        parts = urlsplit(url.strip())
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("a base URL starts with http:// or https://, as in http://localhost:11434/v1")
        if parts.username or parts.query:
            raise ValueError("a base URL holds no login and no query; give the key as the API key")
        return url.strip()

    @field_validator("api_key")
    @classmethod
    def _fits_a_header(cls, key: SecretStr | None) -> SecretStr | None:
        text = key.get_secret_value().strip() if key else ""
        if not (text.isascii() and text.isprintable()):
            raise ValueError("the key holds a line break or a character that no key has; copy it again")
        return SecretStr(text) if text else None

    @property
    def key(self) -> str:
        return self.api_key.get_secret_value() if self.api_key else ""

    @property
    def api(self) -> Literal["openai", "anthropic", "embedded"]:
        """Which API serves this model."""
        if self.provider:
            return self.provider
        if self.base_url:
            return "anthropic" if urlsplit(self.base_url).hostname == ANTHROPIC_HOST else "openai"
        if not self.name or "gguf" in self.name.lower():
            return "embedded"
        if self.name.startswith("claude"):
            return "anthropic"
        # No model of OpenAI's has a slash in its name, and every model on the hub has one.
        return "embedded" if "/" in self.name and not self.api_key else "openai"
