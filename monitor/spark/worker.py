"""What a worker does with one part of the rows: check them, type them, and label the loans."""

import pickle
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monitor import rows
from monitor.analysis import points
from monitor.analysis.outcomes import Sightings
from monitor.errors import MonitorError
from monitor.intake import Chunk
from monitor.intake.conventions import Convention
from monitor.intake.parts import Part, part_of
from monitor.result.record import Receipt
from monitor.spark import blocks
from monitor.spec import Spec

SUMMARY = "summary"  # in place of a month, on the block that holds a part's `Summary`
BASELINE = "baseline"  # and on a baseline's loans, which may have no dates


@dataclass(frozen=True)
class Reading:
    """How to read one frame, of loans or of outcomes. The id is its first column."""

    spec: Spec
    name: str
    header: Sequence[str]
    as_of: date | None
    today: date
    loans: bool
    baseline: bool
    settled: Sequence[Convention] = ()

    def open(self, batches: Iterable[pa.RecordBatch] = ()) -> Part:
        width = range(len(self.header))
        nothing = pa.RecordBatch.from_arrays([pa.nulls(0) for _ in width], list(self.header))

        def named() -> Iterator[pa.RecordBatch]:
            yield nothing  # which gives the header, even if no batch follows
            for batch in filter(len, batches):
                yield batch.select(list(width)).rename_columns(list(self.header))

        given = self.spec, named(), self.as_of, self.today, self.name
        return Part(*given, loans=self.loans, baseline=self.baseline)

    def survey(self, batches: Iterable[pa.RecordBatch]) -> list[Convention]:
        found = self.open(batches).survey()
        for convention in found:  # a doubt quotes a cell, and only its existence is needed
            convention.doubt = convention.doubt and convention.doubt._replace(values={})
        return found

    def read(self, table: pa.Table, scored_elsewhere: bool) -> tuple[list[Chunk], Receipt]:
        part = self.open(table.to_batches())
        ids = table.column(0) if table.num_rows else pa.chunked_array([], pa.string())
        return list(part.chunks(self.settled, ids, scored_elsewhere)), part.receipt


def with_parts(batches: Iterable[pa.RecordBatch], parts: int) -> Iterator[pa.RecordBatch]:
    for batch in filter(len, batches):
        yield batch.append_column("part", part_of(batch.column(0), parts))


@dataclass
class Summary:
    """All that the driver learns of a part. Hashes are sums, so the parts' add up."""

    receipts: list[Receipt]
    loans: Counter[str] = field(default_factory=Counter)  # by month, as are the hashes
    hashes: Counter[str] = field(default_factory=Counter)
    labelled_hashes: Counter[str] = field(default_factory=Counter)
    scored: bool = False
    unmatched: int = 0
    last_seen: date | None = None


@dataclass(frozen=True)
class Labelling:
    loans: Reading
    outcomes: Reading | None
    months: Sequence[str] | None  # those to keep; None for all
    # What holds of the whole input, and one part cannot know.
    scored: bool = True
    last_seen: date | None = None

    def __call__(self, part: int, loans: pa.Table, outcomes: pa.Table | None) -> pa.Table:
        try:
            return blocks.table(part, self._blocks(loans, outcomes))
        except MonitorError as error:
            return blocks.table(part, {SUMMARY: pickle.dumps(error)})

    def _blocks(self, given: pa.Table, outcomes: pa.Table | None) -> dict[str, bytes]:
        spec = self.loans.spec
        chunks, receipt = self.loans.read(given, self.scored)
        summary, seen = Summary([receipt]), [_observations(chunks)]
        if self.outcomes:
            later, receipt = self.outcomes.read(outcomes, True)
            summary.receipts.append(receipt)
            seen.append(_observations(later))
        summary.last_seen = pc.max(pa.concat_batches(seen)["as_of"]).as_py()
        sightings = Sightings(spec, seen)
        if self.last_seen:  # a sighting of no loan, which says how recent the input is
            nobody = {"id": "", "date": self.last_seen, "as_of": self.last_seen}
            sightings.add(pa.RecordBatch.from_pylist([nobody], rows.OUTCOMES))

        typed = [chunk.loans for chunk in chunks if chunk.loans is not None]
        if self.outcomes:
            keys = (rows.loan_keys(batch, spec.recurring) for batch in typed)
            summary.unmatched = sightings.unmatched(keys)
        found = self._by_month(pa.concat_batches(typed), sightings, summary) if typed else {}
        return found | {SUMMARY: pickle.dumps(summary)}

    def _by_month(
        self, loans: pa.RecordBatch, sightings: Sightings, summary: Summary
    ) -> dict[str, bytes]:
        spec, found = self.loans.spec, {}
        # Filling in an early flag is no news for the month in which the loan was scored.
        flags = {flag.key for flag in spec.flag_fields}
        hashed = [name for name in loans.schema.names if name not in flags]
        # A shuffle leaves rows in any order, which would show in the last digits of sums.
        loans = loans.take(np.argsort(rows.loan_keys(loans, spec.recurring)))
        for month, batch in [(BASELINE, loans)] if self.loans.baseline else rows.by_month(loans):
            labelled = sightings.label(points.fill(spec, batch))
            hashes = rows.content_hashes(batch.select(hashed))
            labels = labelled["outcome"].to_numpy().astype(np.uint64)
            summary.loans[month] = batch.num_rows
            summary.hashes[month] = int(rows.mix(hashes).sum())
            summary.labelled_hashes[month] = int(rows.mix(hashes + labels).sum())
            summary.scored |= labelled[spec.score_key].null_count < batch.num_rows
            if self.months is None or month in self.months:
                found[month] = blocks.of(labelled)
        return found


def _observations(chunks: Iterable[Chunk]) -> pa.RecordBatch:
    """A frame's rows have no order, so a status with no day counts as its loan's latest."""
    found = [chunk.outcomes for chunk in chunks if chunk.outcomes is not None]
    nothing = pa.RecordBatch.from_pylist([], rows.OUTCOMES)
    return pa.concat_batches([nothing, *found]).sort_by("as_of")
