"""Models, loads, baselines, runs and reports, and the chain of events that covers them."""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Column,
    DateTime,
    ForeignKey,
    Identity,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
)
from sqlalchemy.schema import SchemaItem

metadata = MetaData()


def history_table(name: str, *items: SchemaItem) -> Table:
    """A table whose rows are never changed. Write to it with `history.append`."""
    return Table(
        name,
        metadata,
        Column("id", Integer, Identity(), primary_key=True),
        Column("created_at", DateTime(timezone=True), nullable=False),
        Column("created_by", Text, nullable=False),
        *items,
        info={"history": True},
    )


def required(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, nullable=False)


def model_id() -> Column[int]:
    return Column("model_id", Integer, ForeignKey("models.id"), nullable=False)


models = history_table("models", required("name", Text), UniqueConstraint("name"))

model_versions = history_table(
    "model_versions",
    model_id(),
    required("version", Integer),
    required("text", Text),
    required("folder", Text),
    required("row_columns", JSON),  # field: its column in the model's table of loans
    Column("reason", Text),
    UniqueConstraint("model_id", "version"),
)

retirements = history_table(
    "retirements",
    model_id(),
    required("last_month", Text),
    Column("reason", Text),
    UniqueConstraint("model_id"),
)

loads = history_table(
    "loads",
    model_id(),
    required("number", Integer),
    required("kind", Text),  # loans, outcomes, baseline, or void
    required("contents", JSON),  # a `ledger.Contents`
    required("repeats", JSON),  # the rows of earlier loads that this one delivered again
    Column("voids", Integer),  # the number of the load that this entry withdraws
    Column("reason", Text),
    UniqueConstraint("model_id", "number"),
)

baselines = history_table(
    "baselines",
    model_id(),
    required("version", Integer),
    required("model_version", Integer),
    Column("file_load", Integer),  # null when it is made of stored months...
    required("loans_through", Integer),  # ...as they stood after this load
    required("outcomes_through", Integer),
    required("facts", JSON),
    required("profiles", JSON),
    Column("reason", Text),
    UniqueConstraint("model_id", "version"),
)

runs = history_table(
    "runs",
    model_id(),
    required("month", Text),
    required("version", Integer),
    required("status", Text),
    required("record", JSON),
    required("summary", JSON),
    required("result", JSON),
    UniqueConstraint("model_id", "month", "version"),
)

reports = history_table(
    "reports",
    model_id(),
    Column("run_id", Integer, ForeignKey("runs.id"), nullable=False),
    required("sha256", Text),
    required("pdf", LargeBinary),
    UniqueConstraint("run_id"),
)

# One entry for each row of a history table, each hashed together with the one before.
events = Table(
    "events",
    metadata,
    Column("number", BigInteger, primary_key=True, autoincrement=False),
    required("created_at", DateTime(timezone=True)),
    required("created_by", Text),
    Column("model_id", Integer, index=True),
    required("table_name", Text),
    required("row_id", Integer),
    required("description", Text),
    required("row_sha256", Text),
    required("hash", Text),
)
