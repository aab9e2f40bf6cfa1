"""The tables that Alembic manages. Each model's loans and outcomes are in `row_tables`."""

from sqlalchemy import Table

from monitor.store.tables import access, governance, operations
from monitor.store.tables.core import (
    baselines,
    events,
    loads,
    metadata,
    model_versions,
    models,
    reports,
    retirements,
    runs,
)

__all__ = [
    "access",
    "baselines",
    "events",
    "governance",
    "history_tables",
    "loads",
    "metadata",
    "model_versions",
    "models",
    "operations",
    "reports",
    "retirements",
    "runs",
]


def history_tables() -> list[Table]:
    return [table for table in metadata.sorted_tables if table.info.get("history")]
