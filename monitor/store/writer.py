"""Stores one load: what is new or corrected is added, and what is already there is only noted."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from monitor import rows
from monitor.result.record import Receipt
from monitor.rows import NO_DAY, Hashes
from monitor.store import bulk, history, row_tables
from monitor.store.database import Session
from monitor.store.digests import RowDigest
from monitor.store.ledger import NO_MONTH, SIDES, Contents, Kind, Ledger, Side, Tally
from monitor.store.matching import Incoming, Integers, newest
from monitor.store.models import Model
from monitor.store.tables import loads
from monitor.threads import meanwhile

Days = NDArray[np.int32]


@dataclass
class _Progress:
    stored: int = 0
    corrected: int = 0
    purged: int = 0
    repeated: defaultdict[int, list[Integers]] = field(default_factory=lambda: defaultdict(list))
    digests: defaultdict[str, RowDigest] = field(default_factory=lambda: defaultdict(RowDigest))

    def add(self, batch: pa.RecordBatch, months: Days) -> None:
        """Rows that are being stored, in the order of their months."""
        self.stored += batch.num_rows
        for month, start, count in zip(*np.unique(months, True, return_counts=True), strict=True):
            self.digests[_month_name(month)].add(batch.slice(start, count))

    def tally(self) -> Tally:
        return Tally(
            new=max(self.stored - self.corrected, 0),
            corrected=self.corrected,
            purged=self.purged,
            repeated=sum(len(part) for parts in self.repeated.values() for part in parts),
            months={month: digest.result() for month, digest in sorted(self.digests.items())},
        )


class LoadWriter:
    """The caller holds the model's lock. Nothing shows until its transaction commits."""

    def __init__(self, session: Session, model: Model, kind: Kind) -> None:
        self._session, self._model, self._kind = session, model, kind
        self._ledger = Ledger.read(session, model)
        self.number = self._ledger.last + 1
        # A baseline is a sample of its own: its rows neither repeat nor correct any others.
        self._known = Ledger([], self._ledger.survivors) if kind == "baseline" else self._ledger
        self._purged = np.array(list(self._known.purged), "datetime64[D]").astype(np.int32)
        self._progress = {side: _Progress() for side in SIDES}
        self._received: Counter[str] = Counter()
        self._replaced: set[str] = set()
        self._unmatched = self._fingerprint = 0

    def needs_search(self, batch: pa.RecordBatch) -> bool:
        """Whether any stored row may be about one of these loans."""
        return Incoming(self._session, self._model, self._known, batch).needs_search()

    def add_loans(self, batch: pa.RecordBatch, hashes: Hashes) -> None:
        months = _month_days(batch)
        distinct, counts = np.unique(months, return_counts=True)
        self._received.update(dict(zip(map(_month_name, distinct), counts.tolist(), strict=True)))
        earlier = Incoming(self._session, self._model, self._known, batch).earlier("loans")
        changed = self._changed("loans", earlier, hashes)
        replaces = np.full(batch.num_rows, NO_DAY, np.int32)
        position, *_, month, _standing = newest(earlier)
        replaces[position] = month
        self._replaced.update(map(_month_name, np.unique(earlier[4, changed[earlier[0]]])))
        names = [self._model.row_columns.get(name, name) for name in batch.schema.names]
        batch = batch.rename_columns(names).append_column("replaces_month", _dates(replaces))
        self._store("loans", batch, hashes, months, changed)

    def add_outcomes(
        self, batch: pa.RecordBatch, hashes: Hashes, loans: pa.RecordBatch | None
    ) -> None:
        """`loans` are those that came in the same rows, if any did."""
        incoming = Incoming(self._session, self._model, self._known, batch)
        # An outcome is filed under its loan's month, so that a run need not search all of them.
        months = np.full(batch.num_rows, NO_DAY, np.int32)
        if self._kind == "outcomes":
            found = incoming.loans()
            self._unmatched += batch.num_rows - newest(found).shape[1]
            position, _load, month, _standing = newest(found[:, found[-1] == 1])
            months[position] = month
        elif loans is not None:
            months = _months_among(batch, loans, self._model.spec.recurring)
        changed = self._changed("outcomes", incoming.earlier("outcomes"), hashes)
        self._store("outcomes", batch, hashes, months, changed)

    def contents(self, receipt: Receipt, fields: Sequence[str]) -> Contents:
        return Contents(
            receipt=receipt.model_copy(update={"load": self.number}),
            fields=list(fields),
            loans=self._progress["loans"].tally(),
            outcomes=self._progress["outcomes"].tally(),
            received=self._received,
            unmatched=self._unmatched,
            replaced=sorted(self._replaced),
            fingerprint=f"{self._fingerprint % 2**64:016x}",
        )

    def finish(self, contents: Contents, description: str) -> bool:
        """Enter the load in the ledger, unless it is empty or the very same as one that stands."""
        stored = [side for side in SIDES if self._progress[side].stored]
        known = {load.contents.fingerprint for load in self._known.standing}
        repeats = any(progress.repeated for progress in self._progress.values())
        if not stored and (not repeats or contents.fingerprint in known):
            return False
        for side in stored:
            row_tables.analyse(self._session, self._model, side)
        history.append(
            self._session,
            loads,
            description,
            model_id=self._model.id,
            number=self.number,
            kind=self._kind,
            contents=contents.model_dump(mode="json"),
            repeats={
                side: {str(load): _ranges(parts) for load, parts in progress.repeated.items()}
                for side, progress in self._progress.items()
            },
        )
        return True

    def _changed(self, side: Side, earlier: Integers, hashes: Hashes) -> NDArray[np.bool_]:
        """Which rows differ from what stands. The others are noted as repeats."""
        progress = self._progress[side]
        self._fingerprint += int(rows.mix(hashes).sum())
        position, load, row, stored_hash, _month, _standing = newest(earlier[:, earlier[-1] == 1])
        same = stored_hash == hashes.view(np.int64)[position]
        progress.corrected += int(np.count_nonzero(~same))
        for source in np.unique(load[same]).tolist():
            progress.repeated[source].append(row[same & (load == source)])
        changed = np.ones(len(hashes), bool)
        changed[position[same]] = False
        return changed

    def _store(
        self,
        side: Side,
        batch: pa.RecordBatch,
        hashes: Hashes,
        months: Days,
        changed: NDArray[np.bool_],
    ) -> None:
        # What a retention rule erased must not come back with an old file.
        progress, purged = self._progress[side], changed & np.isin(months, self._purged)
        progress.purged += int(np.count_nonzero(purged))
        chosen = np.flatnonzero(changed & ~purged)
        if not len(chosen):
            return
        chosen = chosen[np.argsort(months[chosen], kind="stable")]  # a month is read together
        if len(chosen) < batch.num_rows or (np.diff(chosen) < 0).any():
            batch = batch.take(rows.column(chosen))
        months = months[chosen]
        added = {
            "hash": rows.column(hashes.view(np.int64)[chosen]),
            "load": rows.column(np.full(len(chosen), self.number, np.int32)),
            "row": rows.column(np.arange(len(chosen), dtype=np.int32) + progress.stored),
            "month": _dates(months),
        }
        for name, column in added.items():
            batch = batch.append_column(name, column)
        with meanwhile(lambda: progress.add(batch, months)):
            bulk.copy_in(self._session, row_tables.table(self._model, side), batch)
            row_tables.index_new_rows(self._session, self._model, side)


def _month_days(loans: pa.RecordBatch) -> Days:
    """The first day of each loan's month."""
    if loans["date"].null_count:
        return np.full(loans.num_rows, NO_DAY, np.int32)
    return rows.months(loans["date"], "D").astype(np.int32)


def _months_among(outcomes: pa.RecordBatch, loans: pa.RecordBatch, recurring: bool) -> Days:
    months = _month_days(loans)
    if not recurring and outcomes["id"].equals(loans["id"]):
        return months
    known, keys = rows.loan_keys(loans, recurring), rows.loan_keys(outcomes, recurring)
    order = np.argsort(known)
    at = order[np.minimum(np.searchsorted(known[order], keys), len(known) - 1)]
    return np.where(known[at] == keys, months[at], NO_DAY)


def _month_name(day: np.integer) -> str:
    return NO_MONTH if day == NO_DAY else str(np.datetime64(int(day), "D"))[:7]


def _dates(days: Days) -> pa.Array:
    return rows.column(days, present=days != NO_DAY).view(pa.date32())


def _ranges(parts: list[Integers]) -> list[tuple[int, int]]:
    numbers = np.sort(np.concatenate(parts))
    breaks = np.diff(numbers) != 1
    firsts, lasts = numbers[np.append(True, breaks)], numbers[np.append(breaks, True)]
    return list(zip(firsts.tolist(), (lasts + 1).tolist(), strict=True))
