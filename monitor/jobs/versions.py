"""Compares two stored versions of a month."""

from monitor.errors import InputError
from monitor.result import difference
from monitor.store import runs
from monitor.store.database import Session
from monitor.store.models import Model


def compare(
    session: Session, model: Model, month: str | None, first: int | None, last: int | None
) -> difference.Difference:
    """By default the newest version and the one before it; a first version is its own."""
    after = runs.get(session, model, month, last)
    before = runs.get(session, model, after.month, first or max(after.version - 1, 1))
    if before.version > after.version:
        raise InputError(f"--from {before.version} is after --to {after.version}.")
    steps = runs.every(session, model, after.month)[before.version : after.version]
    reasons = [reason for step in steps for reason in step.record.changes]
    return difference.between(
        runs.evaluation(session, before), runs.evaluation(session, after), reasons
    )
