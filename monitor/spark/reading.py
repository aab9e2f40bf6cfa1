"""Reads Spark frames of loans and outcomes once, and holds the typed loans in the cluster."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property, partial

import pyarrow as pa

from monitor import months
from monitor.analysis.loans import Loans, LocalLoans
from monitor.result.record import Receipt
from monitor.spark import blocks, cluster, worker
from monitor.spark.cluster import Frame
from monitor.spark.loans import SparkLoans
from monitor.spark.worker import SUMMARY, Labelling, Reading, Summary
from monitor.spec import Spec
from monitor.spec.scorecard import fillable


@dataclass(frozen=True)
class Held:
    spec: Spec
    keys: frozenset[str]
    frame: Frame  # of blocks
    parts: int
    summaries: list[Summary]

    @cached_property
    def counts(self) -> Counter[str]:
        """Loans by month."""
        return sum((summary.loans for summary in self.summaries), Counter[str]())

    @property
    def receipts(self) -> list[Receipt]:
        return [
            Receipt(
                name=parts[0].name,
                rows=sum(part.rows for part in parts),
                duplicates=sum(part.duplicates for part in parts),
                blank_statuses=sum(part.blank_statuses for part in parts),
            )
            for parts in zip(*(summary.receipts for summary in self.summaries), strict=True)
        ]

    @property
    def unmatched(self) -> int:
        return sum(summary.unmatched for summary in self.summaries)

    def fingerprint(self, chosen: Collection[str], *, labelled: bool) -> str:
        """Of these months' loans, in any order; if `labelled`, of their fates too."""
        sums = [each.labelled_hashes if labelled else each.hashes for each in self.summaries]
        total = sum(by_month[month] for by_month in sums for month in chosen)
        return f"{sum(self.counts[month] for month in chosen)}:{total % 2**64:016x}"

    def loans(self, chosen: Collection[str]) -> Loans:
        count = sum(self.counts[month] for month in chosen)
        if not count:
            return LocalLoans(self.spec, (), self.keys)
        parts = min(blocks.parts_for(self.spec, count), self.parts)
        return SparkLoans(self.spec, self.keys, parts, partial(self._gather, list(chosen), parts))

    def _gather(self, chosen: list[str], parts: int) -> Frame:
        frame = self.frame.where(self.frame["month"].isin(chosen))
        if parts == self.parts:
            return frame
        return frame.repartitionById(parts, frame["part"] % parts).localCheckpoint()


def read(
    spec: Spec,
    loans: Frame,
    outcomes: Frame | None = None,
    *,
    as_of: date | None = None,
    today: date,
    baseline: bool = False,
    kept: Sequence[str] | None = None,
    names: tuple[str, str] = ("Spark loans", "Spark outcomes"),
) -> Held:
    """Every row is checked. The loans of the months in `kept`, or of all, can then be counted."""
    with cluster.plain_errors():
        of_loans = Reading(spec, names[0], loans.columns, as_of, today, True, baseline)
        keys = frozenset(field.key for field in of_loans.open().fields).union(fillable(spec))
        of_loans, loans = _prepared(of_loans, loans)
        of_outcomes, count = None, loans.count()
        if outcomes is not None:
            of_outcomes = Reading(spec, names[1], outcomes.columns, as_of, today, False, False)
            of_outcomes, outcomes = _prepared(of_outcomes, outcomes)
            count = max(count, outcomes.count())
        parts = blocks.parts_for(spec, count)

        def hold(labelling: Labelling) -> Held:
            # A cache would be filled again from a source that may have changed. This never is.
            frame = _labelled(labelling, loans, outcomes, parts).localCheckpoint()
            summaries = cluster.answers(frame.where(frame["month"] == SUMMARY).select("block"))
            nothing = Summary(
                [Receipt(name=name, rows=0) for name in names[: 1 + bool(of_outcomes)]]
            )
            return Held(spec, keys, frame, parts, summaries or [nothing])

        first = Labelling(of_loans, of_outcomes, kept)
        held = hold(first)
        informed = _informed(first, held)
        return held if informed is first else hold(informed)


def _informed(labelling: Labelling, held: Held) -> Labelling:
    """The same, unless a part was read on an assumption that the whole has proved wrong."""
    if held.counts and not fillable(held.spec) and not any(s.scored for s in held.summaries):
        return replace(labelling, scored=False)
    days = [summary.last_seen for summary in held.summaries]
    # Whether a baseline's unknown outcomes are overdue depends on the latest month seen.
    if labelling.loans.baseline and len({day and months.of(day) for day in days}) > 1:
        return replace(labelling, last_seen=max(filter(None, days)))
    return labelling


def _prepared(reading: Reading, frame: Frame) -> tuple[Reading, Frame]:
    """Only the columns that are read, the id first; and how their texts are to be understood."""
    from pyspark.sql import functions, types

    spec, places = reading.spec, reading.open().places
    used = list(dict.fromkeys(places.values()))
    header = [reading.header[place] for place in used]
    # Users' names may hold dots and backticks, to which Spark gives a meaning.
    frame = frame.toDF(*(f"c{place}" for place in range(len(reading.header))))
    written = {"date", "as_of", "bad_date", *(f.key for f in spec.fields if f.is_number)}
    kinds = [frame.schema[places[key]].dataType for key in written.intersection(places)]
    columns = [f"c{place}" for place in used]
    if "id" not in places:
        frame = frame.withColumn("id", functions.monotonically_increasing_id())
        header, columns = [spec.columns.id, *header], ["id", *columns]
    reading, frame = replace(reading, header=header), frame.select(columns)
    typed = types.NumericType | types.DateType | types.TimestampType | types.TimestampNTZType
    if not all(isinstance(kind, typed) for kind in kinds):
        surveys = cluster.each_partition(frame, reading.survey)
        reading = replace(reading, settled=reading.open().settle(surveys))
    return reading, frame


def _labelled(labelling: Labelling, loans: Frame, outcomes: Frame | None, parts: int) -> Frame:
    def by_part(frame: Frame) -> Frame:
        from pyspark.sql.types import StructType

        schema = StructType(list(frame.schema)).add("part", "integer")
        placed = frame.mapInArrow(lambda batches: worker.with_parts(batches, parts), schema)
        return placed.repartitionById(parts, "part").groupBy("part")

    def alone(key: tuple[pa.Scalar, ...], part: pa.Table) -> pa.Table:
        return labelling(key[0].as_py(), part, None)

    def together(key: tuple[pa.Scalar, ...], part: pa.Table, seen: pa.Table) -> pa.Table:
        return labelling(key[0].as_py(), part, seen)

    if outcomes is None:
        return by_part(loans).applyInArrow(alone, blocks.SCHEMA)
    return by_part(loans).cogroup(by_part(outcomes)).applyInArrow(together, blocks.SCHEMA)
