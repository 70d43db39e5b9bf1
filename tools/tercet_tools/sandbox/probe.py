"""For deploy/setup: exits with 0 if a back end that needs no extra works here."""

import asyncio
import sys

import platformdirs

from tercet_tools.sandbox.limits import Limits
from tercet_tools.sandbox.opening import open_sandbox

if __name__ == "__main__":
    opening = open_sandbox(Limits(), platformdirs.user_cache_path("tercet"), backends=["bubblewrap", "sandlock"])
    sys.exit(asyncio.run(opening).backend is None)
