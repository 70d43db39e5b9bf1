"""Profiles and teams: the built-in ones, the operator's, and a server's own."""

from tercet_roles.library.catalog import Library
from tercet_roles.library.loading import load_library
from tercet_roles.library.shapes import ACT_TABLE, BUILT_IN, ActName, Profile, RelatedKind, Role, Team

__all__ = ["ACT_TABLE", "BUILT_IN", "ActName", "Library", "Profile", "RelatedKind", "Role", "Team", "load_library"]
