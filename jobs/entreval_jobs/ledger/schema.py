"""The ledger's tables. Times are seconds since 1970. An `institution` of NULL is the province.

A job is a request, and a run is the computation that answers it. Identical jobs share one run.
"""

import secrets

from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, ForeignKey, Index, Integer, Table
from sqlalchemy.schema import MetaData, SchemaItem, UniqueConstraint

from entreval_jobs.ledger.columns import Serial, Text

ACTIVE = ("queued", "running")
WITH_RESULT = ("succeeded", "partial")
PLANNING = -1
"""The position of the unit that lists a stage's other units."""


def new_id() -> str:
    return secrets.token_hex(12)


metadata = MetaData()


def _created(name: str, *columns: SchemaItem) -> Table:
    """A table of things that callers create, name by `id`, and list in the order of `number`."""
    number = Column("number", Serial, primary_key=True)
    id = Column("id", Text, nullable=False, unique=True)
    created_at = Column("created_at", Double, nullable=False)
    return Table(name, metadata, number, id, created_at, *columns)


installation = Table("installation", metadata, Column("id", Text, primary_key=True))

tokens = _created(
    "tokens",
    Column("digest", Text, nullable=False, unique=True),
    Column("name", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("institution", Text),
    Column("expires_at", Double, nullable=False),
    Column("revoked_at", Double),
)

audit = Table(
    "audit",
    metadata,
    Column("number", Serial, primary_key=True),
    Column("at", Double, nullable=False),
    Column("actor", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("institution", Text),
    Column("action", Text, nullable=False),
    Column("subject", Text, nullable=False),
    Column("detail", Text, nullable=False),
    Index("audit_by_subject", "subject", "number"),
    Index("audit_by_actor", "actor", "number"),
)

datasets = _created(
    "datasets",
    Column("institution", Text),
    Column("label", Text, nullable=False),
    Column("version", Integer, nullable=False),
    Column("name", Text, nullable=False),
    Column("sha256", Text, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("location", Text, nullable=False, index=True),
    Column("holds", Text, nullable=False),
    Column("columns", JSON, nullable=False),
    Column("rows", BigInteger),
    Column("notices", JSON, nullable=False),
    Index("datasets_by_label", "institution", "label", "number"),
)

# So that a label's next version does not take the number of one that was deleted.
deleted_versions = Table(
    "deleted_versions",
    metadata,
    Column("label", Text, nullable=False, index=True),
    Column("institution", Text),
    Column("version", Integer, nullable=False),
)

runs = Table(
    "runs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("key", Text, nullable=False, index=True),
    Column("kind", Text, nullable=False),
    Column("version", Text, nullable=False),
    Column("params", JSON, nullable=False),
    Column("institution", Text),
    Column("status", Text, nullable=False),
    Column("stage", Text, nullable=False, default=""),
    Column("done", Integer, nullable=False, default=0),
    Column("total", Integer, nullable=False, default=0),
    Column("asides", JSON, nullable=False, default={}),
    Column("failures", JSON, nullable=False, default=[]),
    # "queue/institution" while the run has units waiting, and NULL otherwise.
    Column("lane", Text, index=True),
    Column("served_at", Double, nullable=False),
    Column("unit_seconds", Double),
)

jobs = _created(
    "jobs",
    Column("run_id", Text, ForeignKey("runs.id"), nullable=False, index=True),
    Column("kind", Text, nullable=False),
    Column("params", JSON, nullable=False),
    Column("institution", Text),
    Column("status", Text, nullable=False),
    Column("cached", Boolean, nullable=False),
    Column("created_by", Text, nullable=False),
    Column("started_at", Double),
    Column("ended_at", Double),
    Column("idempotency_key", Text),
    Column("schedule_id", Text),
    Column("due_at", Double),
    UniqueConstraint("created_by", "idempotency_key", name="one_job_a_key"),
    UniqueConstraint("schedule_id", "due_at", name="one_job_a_due_time"),
    Index("jobs_by_status", "status", "number"),
    Index("jobs_by_kind", "kind", "number"),
    Index("jobs_by_institution", "institution", "number"),
)

job_inputs = Table(
    "job_inputs",
    metadata,
    Column("job_id", Text, ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    Column("dataset_id", Text, ForeignKey("datasets.id"), primary_key=True, index=True),
)

units = Table(
    "units",
    metadata,
    Column("number", Serial, primary_key=True),
    Column("run_id", Text, ForeignKey("runs.id", ondelete="CASCADE"), nullable=False),
    Column("stage", Integer, nullable=False),
    Column("stage_name", Text, nullable=False),
    Column("position", Integer, nullable=False),
    Column("queue", Text, nullable=False),
    Column("key", Text, nullable=False, default=""),
    Column("institution", Text),
    Column("status", Text, nullable=False, default="waiting"),
    Column("attempts", Integer, nullable=False, default=0),
    # The id of the turn that holds the unit. Only that turn may finish it.
    Column("lease", Text, index=True),
    Column("lease_until", Double),
    Column("seconds", Double),
    Column("set_aside", JSON(none_as_null=True)),
    Column("problems", JSON(none_as_null=True)),
    UniqueConstraint("run_id", "stage", "position", name="one_unit_a_position"),
    Index("units_by_status", "run_id", "status", "position"),
)

files = Table(
    "files",
    metadata,
    Column("run_id", Text, ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
    Column("name", Text, primary_key=True),
    Column("stage", Integer, primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("folder", Text, nullable=False),
    Column("owner", Text),
    Column("size", BigInteger, nullable=False),
)

turns = Table(
    "turns",
    metadata,
    Column("id", Text, primary_key=True),
    Column("lane", Text, nullable=False, unique=True),
    Column("run_id", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("queue", Text, nullable=False),
    Column("stage", Text, nullable=False),
    Column("institution", Text),
    Column("sent_at", Double, nullable=False),
)

schedules = _created(
    "schedules",
    Column("name", Text, nullable=False),
    Column("institution", Text),
    Column("kind", Text, nullable=False),
    Column("params", JSON, nullable=False),
    Column("cron", Text, nullable=False),
    Column("timezone", Text, nullable=False),
    Column("paused", Boolean, nullable=False),
    Column("next_at", Double, index=True),
    Column("last_job", Text),
    Column("last_error", Text),
)

# A year's call for returns, on the study that has this label.
collections = _created(
    "collections",
    Column("label", Text, nullable=False),
    Column("year", Text, nullable=False),
    Column("open", Boolean, nullable=False),
    Column("dataset_id", Text, nullable=False),
    Column("title", Text, nullable=False),
    Column("institutions", JSON, nullable=False),
    Column("experts", JSON, nullable=False),
    UniqueConstraint("label", "year", name="one_collection_a_year"),
)

returns = _created(
    "returns",
    Column("collection_id", Text, ForeignKey("collections.id"), nullable=False, index=True),
    Column("institution", Text),
    Column("expert", Text),
    Column("name", Text, nullable=False),
    Column("sha256", Text, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("location", Text, nullable=False, index=True),
    Column("notices", JSON, nullable=False),
)

# What each copy of a study's returns holds. `sender` is an institution or an expert.
bundled_returns = Table(
    "bundled_returns",
    metadata,
    Column("dataset_id", Text, ForeignKey("datasets.id", ondelete="CASCADE"), primary_key=True),
    Column("collection_id", Text, ForeignKey("collections.id"), primary_key=True),
    Column("sha256", Text, primary_key=True),
    Column("sender", Text, nullable=False),
)

# An edition outlives its job, so `job_id` is no foreign key.
editions = Table(
    "editions",
    metadata,
    Column("number", Serial, primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("title", Text, nullable=False),
    Column("year", Text, nullable=False),
    Column("job_id", Text, nullable=False),
    Column("sha256", Text, nullable=False),
    Column("replaces", Text, unique=True),
    Column("reason", Text),
    Column("published_by", Text, nullable=False),
    Column("published_at", Double, nullable=False),
)

edition_members = Table(
    "edition_members",
    metadata,
    Column("edition_id", Text, ForeignKey("editions.id"), primary_key=True),
    Column("institution", Text, primary_key=True, index=True),
)

# Students who opted out of recommendations, or asked to be deleted. "" is the province here.
student_choices = Table(
    "student_choices",
    metadata,
    Column("institution", Text, primary_key=True),
    Column("student", Text, primary_key=True),
    Column("choice", Text, nullable=False),
    Column("chosen_at", Double, nullable=False),
)

# The console's sessions. One lasts no longer than the token that opened it.
sessions = Table(
    "sessions",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("token_id", Text, nullable=False),
    Column("expires_at", Double, nullable=False, index=True),
)

failed_sign_ins = Table(
    "failed_sign_ins",
    metadata,
    Column("number", Serial, primary_key=True),
    Column("address", Text, nullable=False, index=True),
    Column("at", Double, nullable=False, index=True),
)

workers = Table(
    "workers",
    metadata,
    Column("name", Text, primary_key=True),
    Column("queues", JSON, nullable=False),
    Column("slots", Integer, nullable=False),
    Column("busy", Integer, nullable=False),
    Column("seen_at", Double, nullable=False),
)

# Files and cache entries that are still to be removed, so that a crash forgets none.
removals = Table(
    "removals",
    metadata,
    Column("number", Serial, primary_key=True),
    Column("what", Text, nullable=False),
    Column("subject", Text, nullable=False),
)
