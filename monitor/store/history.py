"""Writes history: each new row also joins a chain of hashes that covers its content."""

import hashlib
import json
from collections.abc import Mapping
from datetime import UTC, date, datetime
from typing import Any

from sqlalchemy import Row, Table, insert, select
from sqlalchemy import text as sql

from monitor.store.database import Lock, Session
from monitor.store.tables import events, models

EMPTY_CHAIN = "0" * 64


def append(session: Session, table: Table, description: str, /, **values: Any) -> Row[Any]:
    """Add a row. Other writers wait from here until the commit, so do slow work first."""
    session.lock(Lock.CHAIN)
    stamp = {"created_at": session.now, "created_by": session.actor}
    row = session.connection.execute(insert(table).values(stamp | values).returning(table)).one()
    number, previous = head(session)
    event = {
        **stamp,
        "number": number + 1,
        "model_id": row.id if table is models else values.get("model_id"),
        "table_name": table.name,
        "row_id": row.id,
        "description": description,
        "row_sha256": digest(row._asdict()),
    }
    session.connection.execute(insert(events).values(**event, hash=link(previous, event)))
    return row


def head(session: Session) -> tuple[int, str]:
    """The number and hash of the newest event."""
    newest = select(events.c.number, events.c.hash).order_by(events.c.number.desc()).limit(1)
    number, found = session.connection.execute(newest).first() or (0, EMPTY_CHAIN)
    return number, found


def has_chain(session: Session) -> bool:
    return bool(session.connection.scalar(sql("SELECT to_regclass('events') IS NOT NULL")))


def freeze_view(session: Session) -> None:
    """As a transaction's first step: all that it reads is then of one moment."""
    session.connection.execute(sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"))


def link(previous: str, event: Mapping[str, Any]) -> str:
    return digest({**event, "hash": previous})


def digest(row: Mapping[str, Any]) -> str:
    """SHA-256 of a row. Nulls are left out, so that a column added later alters no digest."""
    present = {name: value for name, value in row.items() if value is not None}
    text = json.dumps(present, sort_keys=True, separators=(",", ":"), default=plain)
    return hashlib.sha256(text.encode()).hexdigest()


def plain(value: object) -> str:
    """What stands in JSON for a value that JSON lacks."""
    if isinstance(value, bytes):
        return hashlib.sha256(value).hexdigest()
    if isinstance(value, datetime):
        return value.astimezone(UTC).isoformat()
    if isinstance(value, date):
        return value.isoformat()
    raise TypeError(f"no digest is defined for {type(value).__name__}")
