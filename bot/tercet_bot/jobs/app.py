"""The open parts of one process, which jobs and fronts share."""

from dataclasses import dataclass, field

from tercet_bot.jobs.floor import Floor
from tercet_bot.jobs.ledger import Ledger
from tercet_bot.jobs.rules import ServerSettings
from tercet_bot.jobs.store import JobStore
from tercet_bot.settings import Settings
from tercet_roles.job import Tools
from tercet_tools.store.database import Database


@dataclass(frozen=True)
class App:
    settings: Settings
    database: Database
    jobs: JobStore
    ledger: Ledger
    servers: ServerSettings
    tools: Tools
    floor: Floor = field(default_factory=Floor, kw_only=True)
