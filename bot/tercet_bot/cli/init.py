"""`tercet init`: from no application to a first answer. Each step is saved as it ends, so stopping loses nothing."""

import asyncio
import re
import sys
from contextlib import suppress
from typing import Any

import click
from pydantic import SecretStr, ValidationError

from tercet_bot import health
from tercet_bot.cli.ask import ask
from tercet_bot.cli.doctor import application_findings, show, try_model
from tercet_bot.cli.output import say
from tercet_bot.discord import portal
from tercet_bot.logs import start_logging
from tercet_bot.settings import SETTINGS_FILE, Settings, load_settings, save_settings, set_outside_home, variable
from tercet_bot.startup import make_home
from tercet_roles.request import DEFAULT_TEAM
from tercet_tools.errors import InputError, ServiceError
from tercet_tools.models.clients import connect
from tercet_tools.models.discovery import DEFAULT_URLS, LOOK_UP_TIMEOUT_S, likely_urls
from tercet_tools.models.faults import Endpoint, ModelError
from tercet_tools.models.spec import ModelSpec

Answers = dict[str, str]  # By a setting's name. "" means unset.

OLLAMA_URL = "http://localhost:11434"
OPENROUTER_URL = "https://openrouter.ai/api/v1"
HOSTED_URLS = {"3": DEFAULT_URLS["openai"], "4": DEFAULT_URLS["anthropic"], "5": OPENROUTER_URL}
MENU = """\
1. The embedded model: free, runs on this machine, and handles only small functions
2. Ollama, or another OpenAI-compatible server
3. OpenAI
4. Anthropic
5. OpenRouter"""
PRICES = {"input_usd_per_mtok": "input", "output_usd_per_mtok": "output"}
NO_MODEL = dict.fromkeys(("model", "base_url", "api_key", *PRICES), "")
MAX_MODELS_SHOWN = 20
FIRST_JOB = "Write slug(text). slug('A b') == 'a-b'"


def init(settings: Settings) -> None:
    make_home(settings)
    say(f"Settings are saved in {settings.home / '.env'} after each step. Ctrl-C stops.")
    try:
        _set_up_discord(settings)
        model_works = _set_up_model(settings)
    except (click.Abort, KeyboardInterrupt):
        say("\nStopped. The steps that you finished are saved, and `tercet init` offers to keep them.")
        sys.exit(1)
    settings = load_settings()
    start_logging(settings.secrets, verbose=False)
    if model_works:
        _offer_first_job(settings)
    _heading("Next")
    if settings.discord_token:
        say("Run `tercet serve`, then mention the bot in your server. If anything is amiss, run `tercet doctor`.")
    else:
        say("Run `tercet` to chat with the team. If anything is amiss, run `tercet doctor`.")


def _set_up_discord(settings: Settings) -> None:
    _heading("Discord")
    application = _take_token(settings)
    if application is None:
        return
    for finding in application_findings(application):
        show(finding)
    say(f"\nOpen this link to invite the bot to your server:\n{application.invite_url}")
    if application.public:
        say("\nThe application is public, so anyone can invite the bot. It serves only the servers that you list here,")
        say("or with no list, those where you run /setup. In Developer Mode, right-click a server to copy its id.")
        current = _current(settings, "servers") or "none"
        ids = _ask_for("Servers' ids, with commas between", r"none|\d{1,20}([, ]+\d{1,20})*,?", "give numbers", current)
        _save(settings, {"servers": ",".join(re.findall(r"\d+", ids))})


def _take_token(settings: Settings) -> portal.Application | None:
    token = _current(settings, "discord_token")
    if not (token and _confirm("A token is set. Keep it?", default=True)):
        say(portal.HOW_TO_GET_A_TOKEN)
        token = ""
    while token := token or _ask("The bot's token (hidden; Enter skips Discord)", secret=True):
        try:
            application = asyncio.run(portal.look_up(_with(settings, {"discord_token": token})))
        except (InputError, ServiceError) as error:
            say(str(error), fg="red")
            if isinstance(error, InputError) or not _confirm("Save the token unchecked?", default=True):
                token = ""
                continue
            application = None
        _save(settings, {"discord_token": token})
        return application
    return None


def _set_up_model(settings: Settings) -> bool:
    """Returns whether the chosen model is in force, and can be expected to work."""
    _heading("Model")
    answers = {name: _current(settings, name) for name in NO_MODEL}
    current = " at ".join(filter(None, [settings.model, settings.base_url]))
    if not (current and _confirm(f"The model is {current}. Keep it?", default=True)):
        answers = _choose_model(settings)
    while not (works := _works(_with(settings, answers))) and not _confirm("Save it anyway?", default=False):
        answers = _choose_model(settings)
    in_force = _save(settings, answers)
    # OpenRouter tells its own prices, and a server that needs no key is taken to be free.
    if answers["api_key"] and answers["base_url"] != OPENROUTER_URL and not all(answers[name] for name in PRICES):
        _take_prices(settings)
    return works and in_force


def _choose_model(settings: Settings) -> Answers:
    say(MENU)
    while (choice := _ask_for("Which one", "[1-5]", "give a number from 1 to 5", "1")) != "1":
        url = HOSTED_URLS.get(choice) or _ask("Its URL", OLLAMA_URL)
        # A key is offered again only to the server that it was given for.
        kept = _current(settings, "api_key") if url == settings.base_url else ""
        enter = "; Enter keeps the current one" if kept else "" if choice in HOSTED_URLS else "; Enter for none"
        key = _ask(f"Its API key (hidden{enter})", secret=True) or kept
        try:
            spec = ModelSpec(base_url=url, api_key=SecretStr(key))
        except ValidationError as error:
            say(f"Try again: {error.errors()[0]['msg'].removeprefix('Value error, ')}.", fg="red")
        else:
            return NO_MODEL | {"base_url": url, "api_key": key, "model": _pick(asyncio.run(_list_models(spec)))}
    return NO_MODEL


async def _list_models(spec: ModelSpec) -> list[str]:
    """A fault only means no list: the check that follows explains it."""
    client = await connect(spec.api, Endpoint(likely_urls(spec)[0], spec.key), "")
    try:
        for url in likely_urls(spec):
            with suppress(ModelError, TimeoutError, KeyError, TypeError):
                listing: Any = await asyncio.wait_for(client.fetch(f"{url}/models"), LOOK_UP_TIMEOUT_S)
                return sorted(str(entry["id"]) for entry in listing["data"])
        return []
    finally:
        await client.close()


def _pick(names: list[str]) -> str:
    if not names:
        return _ask("The server gave no list of models. The model's name")
    shown = names
    while True:
        numbered = {str(number): name for number, name in enumerate(shown[:MAX_MODELS_SHOWN], 1)}
        say("\n".join(f"{number:>2}. {name}" for number, name in numbered.items()))
        if len(shown) > len(numbered):
            say(f"There are {len(shown) - len(numbered)} more. Type part of a name to search.")
        typed = _ask_for("The model's number or name", ".+", "choose one", "1" if len(shown) == 1 else "")
        shown = [name for name in names if typed.lower() in name.lower()]
        if typed in numbered or typed in names or not shown:
            return numbered.get(typed, typed)


def _works(settings: Settings) -> bool:
    say("Checking the model…", dim=True)
    finding = asyncio.run(health.bounded("model", try_model(settings), settings))
    show(finding)
    return finding.state != "fault"


def _take_prices(settings: Settings) -> None:
    say("Budgets in money need the model's prices. Enter skips them; budgets in tokens hold either way.")
    prices = {}
    for name, kind in PRICES.items():
        typed = _ask_for(f"US dollars for a million {kind} tokens", r"(\$?\d*\.?\d+)?", "give a number, as in 0.25")
        if not typed:
            return
        prices[name] = typed.removeprefix("$")
    _save(settings, prices)


def _offer_first_job(settings: Settings) -> None:
    _heading("A first job")
    say(FIRST_JOB)
    with suppress(click.Abort, KeyboardInterrupt):
        if _confirm("Give this to the team now?", default=True):
            ask(settings, FIRST_JOB, [], DEFAULT_TEAM, "normal", settings.home / "first-job", as_json=False)


def _save(settings: Settings, answers: Answers) -> bool:
    """Returns whether all the answers are in force."""
    before = load_settings()
    # A copy of what the home's own files already say would hide a later edit of tercet.toml.
    news = {name: text for name, text in answers.items() if text != _current(before, name) or set_outside_home(name)}
    save_settings(settings.home, news)
    now, wanted = load_settings(), _with(settings, answers)
    overridden = [name for name in answers if getattr(now, name) != getattr(wanted, name)]
    for name in overridden:
        where = set_outside_home(name) or settings.home / SETTINGS_FILE
        say(f"Warning: {variable(name)} is set in {where}, which overrides your answer. Remove it there.", fg="yellow")
    return not overridden


def _current(settings: Settings, name: str) -> str:
    value = getattr(settings, name)
    if isinstance(value, SecretStr):
        return value.get_secret_value()
    return ",".join(map(str, value)) if isinstance(value, tuple) else "" if value is None else str(value)


def _with(settings: Settings, answers: Answers) -> Settings:
    others = {name: value for name, value in settings if name not in answers and name in settings.model_fields_set}
    return Settings.model_validate(others | {name: text for name, text in answers.items() if text})


def _heading(text: str) -> None:
    say(f"\n{text}", bold=True)


def _ask(question: str, default: str = "", *, secret: bool = False) -> str:
    # A hidden prompt reads the keyboard even when the answers come from a pipe.
    typed: str = click.prompt(question, default, show_default=bool(default), hide_input=secret and sys.stdin.isatty())
    if not sys.stdin.isatty():
        say()
    return typed.strip()


def _ask_for(question: str, pattern: str, fix: str, default: str = "") -> str:
    """Unlike click's types, it never repeats a wrong answer, which may be a secret pasted in the wrong place."""
    while not re.fullmatch(pattern, typed := _ask(question, default), re.ASCII | re.IGNORECASE):
        say(f"Try again: {fix}.", fg="red")
    return typed


def _confirm(question: str, *, default: bool) -> bool:
    typed = _ask_for(f"{question} [{'Y/n' if default else 'y/N'}]", "(y|yes|n|no)?", "answer y or n")
    return typed.lower().startswith("y") if typed else default
