"""Profiles and teams as files, which can be uploaded again or put in an operator's home."""

from collections.abc import Mapping
from typing import Any
from zipfile import ZIP_DEFLATED, ZipInfo

from tercet_roles.library.custom import Custom
from tercet_roles.library.shapes import Profile, Team
from tercet_tools.zips import zipped


def as_toml(value: Profile | Team, profiles: Mapping[str, Profile] | None = None) -> str:
    import tomlkit

    def readable(item: Any) -> Any:
        if isinstance(item, dict):
            return {key: readable(each) for key, each in item.items()}
        if isinstance(item, str) and "\n" in item and "\r" not in item:
            return tomlkit.string(item, multiline=True)
        return item

    own = {name: profile.model_dump(mode="json", exclude_defaults=True) for name, profile in (profiles or {}).items()}
    fields = value.model_dump(mode="json", exclude_defaults=True) | ({"profiles": own} if own else {})
    return tomlkit.dumps(readable(fields))


def as_file(custom: Custom, name: str) -> tuple[str, bytes]:
    """A team comes with the profiles that it needs."""
    if team := custom.teams.get(name):
        text = as_toml(team, {each: custom.profiles[each] for each in team.profiles if each in custom.profiles})
    else:
        text = as_toml(custom.profiles[name])
    return f"{name}.toml", text.encode()


def as_zip(custom: Custom) -> bytes:
    files = {f"{kind}/{name}.toml": as_toml(each) for kind, named in custom for name, each in named.items()}
    return zipped({ZipInfo(name): text.encode() for name, text in files.items()}, ZIP_DEFLATED)
