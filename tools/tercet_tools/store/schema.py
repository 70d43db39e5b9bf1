"""The tables. Times are seconds since 1970. A row that names a job has that job's owner and audience."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)


def _required(name: str, kind: Any = Text, **options: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, **options)


def _job(*, primary_key: bool = True) -> Column[Any]:
    return Column("job", Text, ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=primary_key, nullable=False)


jobs = Table(
    "jobs",
    metadata,
    _required("id", primary_key=True),
    Column("origin", Text, unique=True),  # The message or press that asked, so that one seen twice is one job.
    _required("workspace", index=True),  # The id of the first job; follow-ups share it.
    _required("server"),  # Whose rules and budgets apply. For a DM, the server that admitted the member.
    _required("thread", index=True),
    _required("author"),
    _required("audience"),
    _required("request"),
    _required("state", index=True),
    _required("epoch", Integer),  # Counts the claims. Only the latest claim may write.
    _required("tries", Integer, default=0),  # Resumptions after a crash since the job's last new step.
    _required("created", Double),
    _required("due", Double),  # When a queued or waiting job wants a worker.
    _required("listening", Boolean),  # The team will still read its inbox.
    _required("stopping", Boolean),
    Column("ended", Double),
    Column("result", Text),
    Index(None, "server", "created"),
)

events = Table(
    "events",
    metadata,
    _job(),
    _required("number", Integer, primary_key=True),
    _required("key"),
    _required("created", Double),
    _required("body"),
    Index(None, "job", "key", unique=True),
)

journal = Table("journal", metadata, _job(), _required("key", primary_key=True), _required("result"))

inbox = Table(
    "inbox",
    metadata,
    _job(),
    _required("number", Integer, primary_key=True),
    Column("origin", Text, unique=True),
    _required("created", Double),
    _required("body"),
)

blobs = Table(
    "blobs",
    metadata,
    Column("workspace", Text, ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    _required("digest", primary_key=True),
    _required("content", LargeBinary),
)

files = Table(
    "files",
    metadata,
    _job(),
    _required("stage", primary_key=True),  # One of `workspace.Stage`.
    _required("name", primary_key=True),
    _required("digest"),
)

spend = Table(
    "spend",
    metadata,
    _required("id", Integer, primary_key=True),
    _required("job", index=True),  # No foreign key: deleting a job must not refund its budget.
    _required("server"),
    _required("author"),
    _required("model"),
    _required("created", Double),
    _required("settled", Boolean),  # Until then the row is a reservation: the most that the call can cost.
    _required("prompt_tokens", BigInteger),
    _required("completion_tokens", BigInteger),
    Column("cost_usd", Double),
    Column("prompt_usd", Double),  # Its part of the cost, which is all that a call costs if a crash cuts it short.
    Index(None, "server", "created"),
)

settings = Table(
    "settings",
    metadata,
    _required("server", primary_key=True),
    _required("name", primary_key=True),
    _required("value"),
)

deliveries = Table(
    "deliveries",
    metadata,
    _job(),
    _required("done", Boolean, index=True),
    _required("state"),  # The front's own record: its cursor in the job's events, and the messages that it has sent.
)

ratings = Table("ratings", metadata, _job(), _required("member", primary_key=True), _required("good", Boolean))

recalls = Table(
    "recalls",
    metadata,
    _job(),
    _required("note", primary_key=True),  # The job's records hold a copy of it.
    _required("server"),  # The note's.
    _required("shown", Boolean),  # It reached a prompt.
    _required("cleared", Boolean),  # It was forgotten, and the copy is gone.
    Index(None, "server", "note"),
)

audit = Table(
    "audit",
    metadata,
    _required("id", Integer, primary_key=True),
    _required("server", index=True),
    _required("created", Double),
    _required("actor"),
    _required("kind"),
    _required("text"),
)

errands = Table("errands", metadata, _required("id", primary_key=True), _required("created", Double), _required("body"))

notes = Table(
    "notes",
    metadata,
    _required("server", primary_key=True),
    _required("id", primary_key=True),
    _required("revision", BigInteger),  # Rises with each change in a server, so an index can ask what is new.
    _required("forgotten", Boolean),  # The emptied row stays, to tell the indexes of other processes.
    _required("audience"),
    _required("author"),
    _required("kind"),
    _required("text"),
    _required("source"),
    _required("created", Double),
    _required("member"),
    _required("importance", Double),
    _required("title"),
    _required("data"),
    _required("links"),  # As JSON, what `note_links` holds for this note, so that reading a note needs no join.
    Column("embedder", Text),
    Column("vector", LargeBinary),
    Index(None, "server", "revision"),
    Index(None, "server", "kind"),
)

note_links = Table(
    "note_links",
    metadata,
    _required("server", primary_key=True),
    _required("note", primary_key=True),
    _required("relation", primary_key=True),  # The note's field: `parents`, `messages` or `inherited`.
    _required("target", primary_key=True),
    Index(None, "server", "relation", "target", "note"),
)
