"""The tables that Alembic manages. Each model's loans and outcomes are in `row_tables`."""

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
    "loads",
    "metadata",
    "model_versions",
    "models",
    "operations",
    "reports",
    "retirements",
    "runs",
]
