"""A set of loans, as the analysis sees it: batches that can be scanned again."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Protocol, TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from monitor import rows
from monitor.analysis import scale
from monitor.errors import InputError
from monitor.spec import Spec, text_key
from monitor.spec.decisions import Decision
from monitor.threads import in_parallel

T = TypeVar("T")
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

WORTH_A_THREAD = 20_000  # rows


class Label(IntEnum):
    """What a loan turned out to be within its window: the values of the `outcome` column."""

    UNKNOWN = 0
    GOOD = 1
    BAD = 2
    INDETERMINATE = 3


@dataclass(frozen=True)
class Batch:
    spec: Spec
    table: pa.RecordBatch

    def __len__(self) -> int:
        return int(self.table.num_rows)

    def numbers(self, key: str) -> Floats:
        """A numeric column, with NaN for a blank."""
        return np.asarray(self.table[key].to_numpy(zero_copy_only=False))

    @cached_property
    def score(self) -> Floats:
        return self.numbers(self.spec.score_key)

    @cached_property
    def risk(self) -> Floats:
        """The score, turned so that higher is riskier."""
        return -self.score if self.spec.higher_is_safer else self.score

    @cached_property
    def pd(self) -> Floats | None:
        if self.spec.columns.pd:
            return self.numbers("pd")
        line = self.spec.scale and self.spec.scale.line
        return scale.to_pd(self.score, line) if line else None

    @cached_property
    def weight(self) -> Floats | None:
        """None when every loan counts once, which is much quicker to count."""
        if "weight" not in self.table.schema.names:
            return None
        return np.asarray(self.table["weight"].fill_null(1).to_numpy())

    @cached_property
    def scored(self) -> Mask:
        missing = np.isnan(self.score)
        return ~missing if self.pd is None else ~(missing | np.isnan(self.pd))

    @cached_property
    def decisions(self) -> NDArray[np.int8]:
        """Each applicant's `Decision`."""
        listed = self.spec.decisions
        if not listed.column or text_key(listed.column) not in self.table.schema.names:
            return np.full(len(self), Decision.BLANK, np.int8)
        values, index = rows.spellings(self.table[text_key(listed.column)])
        meanings = list(map(listed.meaning, values))
        if None in meanings:
            raise InputError(
                f"Stored loans have the decision {values[meanings.index(None)]!r}, which the model "
                "file does not list. Add it to booked, not_taken_up or declined under [decisions]."
            )
        return np.array(meanings, np.int8)[index]

    @cached_property
    def booked(self) -> Mask:
        """With no decision recorded it is taken for a loan, so a missing outcome still shows."""
        if not self.spec.decisions.column:
            return np.ones(len(self), bool)
        return np.isin(self.decisions, [Decision.BOOKED, Decision.BLANK])

    @cached_property
    def lent(self) -> Mask:
        """Scored and booked: the loans that have an outcome to wait for."""
        return self.scored & self.booked

    def passes(self, cut_off: float) -> Mask:
        return self.score >= cut_off if self.spec.higher_is_safer else self.score <= cut_off

    def labelled(self, label: Label) -> Mask:
        return np.asarray((self.table["outcome"].to_numpy() == label.value) & self.lent)

    def booked_among(self, where: Mask) -> "Batch":
        """These loans' scores, weights and outcomes, and none of their other columns."""
        names = ["pd", "score", "weight", "outcome", *(["id"] if self.spec.recurring else [])]
        kept = self.table.select([name for name in names if name in self.table.schema.names])
        return Batch(self.spec, kept.take(rows.column(np.flatnonzero(where & self.booked))))

    @cached_property
    def bad(self) -> Mask:
        return self.labelled(Label.BAD)

    @cached_property
    def good(self) -> Mask:
        return self.labelled(Label.GOOD)

    @cached_property
    def judged(self) -> Mask:
        """The loans that performance describes: scored, and known to be good or bad."""
        return self.good | self.bad

    @cached_property
    def accounts(self) -> rows.Hashes | None:
        """A hash of each id, where one account may stand in several rows."""
        return rows.loan_keys(self.table, recurring=False) if self.spec.recurring else None

    def sums(self, codes: np.ndarray, groups: int, where: Mask) -> Floats:
        """The weight that each group has among these loans."""
        weights = None if self.weight is None else self.weight[where]
        return np.bincount(codes[where], weights, groups).astype(np.float64)

    def weighted(self, where: Mask, values: Floats | None = None) -> Floats:
        """Each loan's weight, times its value if given, and zero outside `where`."""
        amounts = where.astype(np.float64) if values is None else np.where(where, values, 0.0)
        return amounts if self.weight is None else amounts * self.weight


class Loans(Protocol):
    @property
    def keys(self) -> frozenset[str]:
        """The fields that were recorded for all of these loans."""

    def map(self, count: Callable[[Batch], T]) -> Iterable[T]:
        """Count each batch, perhaps several at once. There is always one, if only empty."""


@dataclass(frozen=True)
class LocalLoans:
    """Loans that this process scans. `tables` must start afresh each time it is iterated."""

    spec: Spec
    tables: Iterable[pa.RecordBatch]
    keys: frozenset[str]

    def map(self, count: Callable[[Batch], T]) -> Iterable[T]:
        return in_parallel(count, self._batches(), lambda batch: len(batch) >= WORTH_A_THREAD)

    def _batches(self) -> Iterator[Batch]:
        nothing = True
        for table in self.tables:
            nothing = False
            yield Batch(self.spec, table)
        if nothing:
            schema = rows.loan_schema(self.spec.fields).append(pa.field("outcome", pa.int8()))
            columns = [pa.nulls(0, field.type) for field in schema]
            yield Batch(self.spec, pa.RecordBatch.from_arrays(columns, schema=schema))
