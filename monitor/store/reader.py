"""Reads stored loans and outcomes as they stood after a given load."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import pyarrow as pa

from monitor.store import bulk, row_tables
from monitor.store.database import Session
from monitor.store.ledger import NO_MONTH, Ledger, dates, integers
from monitor.store.models import Model

_OBSERVED = "o.id, o.date, o.status, o.as_of, o.bad_date"


class Reader:
    """Loans come with their `load` and `hash`; outcomes in the order in which they were loaded."""

    def __init__(self, session: Session, model: Model, ledger: Ledger) -> None:
        self._session, self._model, self._ledger = session, model, ledger
        self._loans = row_tables.table(model, "loans")
        self._outcomes = row_tables.table(model, "outcomes")

    def loans(self, months: Collection[str], keys: Sequence[str]) -> Iterator[pa.RecordBatch]:
        if self._ledger.holding("loans", months):
            # A plain scan keeps the stored order, and so the same sums each time; a join may not.
            order = " ORDER BY load, month, row" if self._is_corrected(months) else ""
            yield from self._read_loans(self._current(months) + order, keys)

    def has_loans(self, month: str) -> bool:
        if not (self._ledger.withdrawn or self._ledger.purged or self._is_corrected([month])):
            return bool(self._ledger.holding("loans", [month]))
        query = row_tables.any_row(f"{self._loans} l WHERE {self._current([month])}")
        return bool(self._ask(query))

    def outcomes(self, months: Collection[str]) -> Iterator[pa.RecordBatch]:
        """Every standing observation of these months' loans, and perhaps some others."""
        ledger, loads = self._ledger, self._ledger.holding("outcomes", months)
        filed = f"o.load = ANY({integers(loads)}) AND o.month = ANY({dates(months)})"
        cases = [filed] if loads else []
        if early := ledger.holding("outcomes", [NO_MONTH]):
            cases.append(f"""o.load = ANY({integers(early)}) AND o.month IS NULL AND EXISTS (
                SELECT FROM {self._loans} l WHERE {self._stored_in(months)} AND {self._same}
            )""")
        if any(load.contents.replaced for load in ledger.deliveries):
            # A correction may move a loan out of the month under which its outcomes were filed.
            cases.append(f"""o.load <= {ledger.last} AND o.month <> ALL({dates(months)})
                AND o.id IN (SELECT id FROM {self._loans} WHERE replaces_month <> month)""")
        yield from self._read_outcomes([f"{ledger.stands('outcomes', 'o')} AND {c}" for c in cases])

    def baseline_loans(self, load: int, keys: Sequence[str]) -> Iterator[pa.RecordBatch]:
        return self._read_loans(f"l.load = {load}", keys)

    def baseline_outcomes(self, load: int) -> Iterator[pa.RecordBatch]:
        """Those that came in the baseline's file, then any that the ledger has for its loans."""
        yield from bulk.copy_out(
            self._session, f"SELECT {_OBSERVED} FROM {self._outcomes} o WHERE o.load = {load}"
        )
        if self._ledger.deliveries:
            # An outcome filed under another month is of a live loan that has the same id.
            later = f"""{self._ledger.stands("outcomes", "o")} AND o.load <= {self._ledger.last}
            AND EXISTS (
                SELECT FROM {self._loans} l
                WHERE l.load = {load} AND {self._same} AND (o.month IS NULL OR o.month = l.month)
            )"""
            yield from self._read_outcomes([later])

    def unmatched_outcomes(self) -> int:
        """How many standing observations are of no loan, live or of a baseline."""
        ledger = self._ledger
        if not (early := ledger.holding("outcomes", [NO_MONTH])):
            return 0
        baselines = [load.number for load in ledger.loads if load.kind == "baseline"]
        query = f"""SELECT count(*) FROM {self._outcomes} o
            WHERE o.load = ANY({integers(early)}) AND o.month IS NULL
            AND {ledger.stands("outcomes", "o")} AND NOT EXISTS (
                SELECT FROM {self._loans} l WHERE {self._same} AND l.load <= {ledger.last}
                AND ({ledger.stands("loans", "l")} OR l.load = ANY({integers(baselines)}))
            )"""
        return int(self._ask(query)[0][0])

    def _ask(self, query: str) -> list[Any]:
        self._session.driver.execute(row_tables.JOIN_BY_HASH)
        return self._session.driver.execute(query, prepare=False).fetchall()

    @property
    def _same(self) -> str:
        return row_tables.same_loan(self._model, "l", "o")

    def _stored_in(self, months: Collection[str]) -> str:
        loads = self._ledger.holding("loans", months)
        return f"l.load = ANY({integers(loads)}) AND l.month = ANY({dates(months)})"

    def _is_corrected(self, months: Collection[str]) -> bool:
        return any(set(load.contents.replaced) & set(months) for load in self._ledger.deliveries)

    def _current(self, months: Collection[str]) -> str:
        ledger, corrected = self._ledger, self._is_corrected(months)
        standing = (
            row_tables.is_current(self._model, ledger, "l")
            if corrected
            else ledger.stands("loans", "l")
        )
        return f"{self._stored_in(months)} AND {standing}"

    def _read_loans(self, where: str, keys: Sequence[str]) -> Iterator[pa.RecordBatch]:
        fixed = ["id", "date", "load", "hash"]
        columns = ", ".join([*fixed, *(self._model.row_columns[key] for key in keys)])
        query = f"SELECT {columns} FROM {self._loans} l WHERE {where}"
        for batch in bulk.copy_out(self._session, query):
            yield batch.rename_columns([*fixed, *keys])

    def _read_outcomes(self, cases: Sequence[str]) -> Iterator[pa.RecordBatch]:
        selects = [f"SELECT {_OBSERVED}, o.load FROM {self._outcomes} o WHERE {c}" for c in cases]
        if selects:
            yield from bulk.copy_out(self._session, f"{' UNION ALL '.join(selects)} ORDER BY load")
