"""Finds what is already stored about incoming rows."""

from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from monitor import months, rows
from monitor.store import bulk, row_tables
from monitor.store.database import Session
from monitor.store.ledger import SIDES, Ledger, Side, dates, integers
from monitor.store.models import Model

Integers = NDArray[np.int64]


class Incoming:
    """One batch's keys, put where the database can join them when a question first needs it."""

    def __init__(
        self, session: Session, model: Model, ledger: Ledger, batch: pa.RecordBatch
    ) -> None:
        self._session, self._model, self._ledger, self._batch = session, model, ledger, batch
        # An account that recurs is another loan in each month, so other months need no search.
        days = batch["date"].unique().drop_null().to_pylist() if model.spec.recurring else []
        self._months = set(map(months.of, days))
        self._staged = False

    def needs_search(self) -> bool:
        return any(self._near(side, self._loads(side)) for side in SIDES)

    def earlier(self, side: Side) -> Integers:
        """Rows of: position, load, row, hash, month, standing. For each position, oldest first."""
        if side == "loans":
            same = row_tables.same_loan(self._model, "stored", "incoming")
        else:
            same = """stored.id = incoming.id
                AND coalesce(stored.as_of, 'infinity') = coalesce(incoming.as_of, 'infinity')"""
            same = f"{same} AND {row_tables.same_month(self._model, 'stored', 'incoming')}"
        found = self._join(
            side, self._loads(side), same, "stored.load", "stored.row", "stored.hash"
        )
        return found[:, np.lexsort((found[1], found[0]))]

    def loans(self) -> Integers:
        """For outcomes, rows of: position, load, month, standing. A baseline's loans match too."""
        withdrawn = self._ledger.withdrawn - set(map(int, self._ledger.survivors["loans"]))
        loads = {load.number for load in self._ledger.loads if load.contents.loans.months}
        same = row_tables.same_loan(self._model, "stored", "incoming")
        found = self._join("loans", sorted(loads - withdrawn), same, "stored.load")
        return found[:, np.lexsort((found[1], found[0]))]

    def _join(self, side: Side, loads: list[int], same: str, *wanted: str) -> Integers:
        month = f"coalesce(stored.month - DATE '1970-01-01', {rows.NO_DAY})"
        standing = f"{self._ledger.stands(side, 'stored')}::integer"
        columns = ["incoming.position", *wanted, month, standing]
        if not (near := self._near(side, loads)):
            return np.zeros((len(columns), 0), np.int64)
        self._stage()
        packed = ", ".join(f"string_agg(int8send({column}), '')" for column in columns)
        (found,) = self._ask(f"SELECT {packed} FROM incoming, {near} AND {same}")
        return np.array([np.frombuffer(column or b"", ">i8") for column in found], np.int64)

    def _loads(self, side: Side) -> list[int]:
        deliveries = self._ledger.deliveries
        return [load.number for load in deliveries if getattr(load.contents, side).months]

    def _near(self, side: Side, loads: list[int]) -> str | None:
        """The stored rows among these ids, as a table and a condition, if there are any.

        Ids mostly rise with time, and then the index shows at once that there are none.
        """
        near = f"""{row_tables.table(self._model, side)} stored
            WHERE {self.within(side, "stored")} AND stored.load = ANY({integers(loads)})"""
        return near if loads and self._ask(row_tables.any_row(near)) else None

    def within(self, side: Side, alias: str) -> str:
        """SQL by which the index passes over rows of other loans. Its parameters are `bounds`."""
        within = f"{alias}.id BETWEEN %(min)s AND %(max)s"
        if self._months:
            unfiled = f" OR {alias}.month IS NULL" if side == "outcomes" else ""
            within += f" AND ({alias}.month = ANY({dates(self._months)}){unfiled})"
        return within

    @cached_property
    def bounds(self) -> Any:
        return pc.min_max(self._batch["id"]).as_py()

    def _ask(self, query: str) -> list[Any]:
        driver = self._session.driver
        return driver.execute(query, self.bounds, binary=True, prepare=False).fetchall()

    def _stage(self) -> None:
        if self._staged:
            return
        self._session.driver.execute(f"""
            {row_tables.JOIN_BY_HASH};
            CREATE TEMPORARY TABLE IF NOT EXISTS incoming (
                position bigint, id text COLLATE "C", date date, as_of date
            ) ON COMMIT DROP;
            TRUNCATE incoming;
            SET LOCAL work_mem = '64MB'
        """)
        keys = self._batch.select(
            [n for n in ("id", "date", "as_of") if n in self._batch.schema.names]
        )
        positions = rows.column(np.arange(keys.num_rows))
        bulk.copy_in(self._session, "incoming", keys.append_column("position", positions))
        self._session.driver.execute("SET LOCAL default_statistics_target = 10; ANALYZE incoming")
        self._staged = True


def newest(found: Integers) -> Integers:
    """Of matches in order, the last for each position."""
    return found[:, np.diff(found[0], append=-1) != 0]
