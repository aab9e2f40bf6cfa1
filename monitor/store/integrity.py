"""Holds what is stored against the hashes that were taken when it was written."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import psycopg
import pyarrow as pa
from sqlalchemy import Select, Table, select
from sqlalchemy.exc import DBAPIError

from monitor.errors import MonitorError
from monitor.store import bulk, history, row_tables
from monitor.store.database import Session
from monitor.store.digests import RowDigest
from monitor.store.ledger import NO_MONTH, Ledger, Side, Stored, Unit
from monitor.store.models import Model
from monitor.store.tables import events

_ROWS_AT_ONCE, _BULKY_ROWS_AT_ONCE = 2000, 20


@dataclass(frozen=True)
class Fault:
    event: int | None  # where in the chain, if it has a place there
    message: str


def stream(session: Session, query: Select[Any], bulky: bool = False) -> Iterator[dict[str, Any]]:
    size = _BULKY_ROWS_AT_ONCE if bulky else _ROWS_AT_ONCE
    with session.connection.execute(query.execution_options(yield_per=size)) as found:
        yield from (row._asdict() for row in found)


def log(session: Session) -> Iterator[dict[str, Any]]:
    return stream(session, select(events).order_by(events.c.number))


def named(event: Mapping[str, Any]) -> str:
    return (
        f"Row {event['row_id']} of {event['table_name']} "
        f"(event {event['number']}: {event['description']})"
    )


def chain_faults(chain: Iterable[Mapping[str, Any]]) -> Iterator[Fault]:
    number, previous = 0, history.EMPTY_CHAIN
    for event in chain:
        if event["number"] != number + 1:
            yield Fault(number + 1, f"Event {number + 1} is missing from the chain.")
        elif history.link(previous, event) != event["hash"]:
            yield Fault(number + 1, f"Event {number + 1} of the chain has been altered.")
        number, previous = event["number"], event["hash"]


def table_faults(session: Session, table: Table) -> Iterator[Fault]:
    mine = select(events).filter_by(table_name=table.name).subquery()
    noted = ("number", "row_id", "description", "row_sha256")
    query = (
        select(table, *(mine.c[name].label(f"event_{name}") for name in noted))
        .join_from(table, mine, table.c.id == mine.c.row_id, full=True)
        .order_by(mine.c.number, table.c.id)
    )
    try:
        with session.connection.begin_nested():
            for row in stream(session, query, bulky=table.name in ("reports", "runs", "mail")):
                event = {name: row.pop(f"event_{name}") for name in noted}
                event["table_name"] = table.name
                if event["number"] is None:
                    yield Fault(None, f"Row {row['id']} of {table.name} is in no event.")
                elif row["id"] is None:
                    yield Fault(event["number"], f"{named(event)} is missing.")
                elif history.digest(row) != event["row_sha256"]:
                    yield Fault(event["number"], f"{named(event)} has been altered.")
    except DBAPIError as error:
        cause = error.orig
        if not isinstance(cause, psycopg.DataError | psycopg.ProgrammingError) or isinstance(
            cause, psycopg.errors.InsufficientPrivilege
        ):
            raise
        yield Fault(None, f"The table {table.name} cannot be read: {str(cause).splitlines()[0]}")


def digests(session: Session, model: Model, side: Side, where: str = "true") -> dict[Unit, Stored]:
    """Of the committed rows for which `where` holds, with the table called `t`."""
    table = row_tables.table(model, side)
    query = f"SELECT t.* FROM {table} t WHERE {where} ORDER BY load, month, row"
    found: defaultdict[Unit, RowDigest] = defaultdict(RowDigest)
    for batch in bulk.copy_out(session, query):
        for unit, part in _units(batch):
            found[unit].add(part)
    return {unit: digest.result() for unit, digest in found.items()}


def _units(batch: pa.RecordBatch) -> Iterator[tuple[Unit, pa.RecordBatch]]:
    loads = batch["load"].fill_null(0).to_numpy()
    months = batch["month"].to_numpy(zero_copy_only=False).astype("datetime64[M]")
    keys = months.view(np.int64)
    starts = np.flatnonzero(np.append(True, (loads[1:] != loads[:-1]) | (keys[1:] != keys[:-1])))
    for start, end in zip(starts, [*starts[1:], batch.num_rows], strict=True):
        if start < end:
            month = NO_MONTH if np.isnat(months[start]) else str(months[start])
            yield (int(loads[start]), month), batch.slice(start, end - start)


def row_faults(session: Session, model: Model, ledger: Ledger, side: Side) -> Iterator[Fault]:
    """The caller holds the model's lock."""
    try:
        found = digests(session, model, side)
    except (MonitorError, KeyError) as error:
        yield Fault(None, f"The {side} of {model.name} cannot be read. {error}")
        return
    expected = ledger.units(side)
    for unit in sorted(expected.keys() | found.keys()):
        if expected.get(unit) != found.get(unit):
            was, now = (each[unit].rows if unit in each else 0 for each in (expected, found))
            what = f"number {now:,}, where {was:,} were stored" if was != now else "were altered"
            load, month = unit
            yield Fault(
                None, f"The {side} of {model.name} in load {load}, month {month or 'none'}, {what}."
            )
