"""One file, frame or query, read as loans or outcomes of one model."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from functools import partial
from os import PathLike
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monitor import categories, clock, rows
from monitor.errors import InputError
from monitor.intake import hashing, layout, limits, sources, texts
from monitor.intake.conversion import Conversion, Convert, Typed
from monitor.intake.doubles import Doubles
from monitor.intake.observations import check_decisions_and_flags, observe
from monitor.intake.problems import Mask, mask, quoted
from monitor.intake.sources import Source
from monitor.result.record import Receipt
from monitor.rows import Hashes
from monitor.spec import Field, Spec
from monitor.spec.outcome import Outcome
from monitor.spec.scorecard import fillable
from monitor.threads import ahead

T = TypeVar("T")


@dataclass(frozen=True)
class Chunk:
    """A side that has no rows in this chunk is None, and so are its `rows.content_hashes`."""

    loans: pa.RecordBatch | None = None
    outcomes: pa.RecordBatch | None = None
    loan_hashes: Hashes | None = None
    outcome_hashes: Hashes | None = None

    def joined(self, later: Iterable["Chunk"]) -> "Chunk":
        chunks = [self, *later]
        return Chunk(
            _joined(pa.concat_batches, [chunk.loans for chunk in chunks]),
            _joined(pa.concat_batches, [chunk.outcomes for chunk in chunks]),
            _joined(np.concatenate, [chunk.loan_hashes for chunk in chunks]),
            _joined(np.concatenate, [chunk.outcome_hashes for chunk in chunks]),
        )


def _joined(join: Callable[[list[T]], T], parts: list[T | None]) -> T | None:
    present = [part for part in parts if part is not None]
    return join(present) if present else None


def read_loans(
    spec: Spec,
    source: Source,
    *,
    as_of: date | None = None,
    today: date,
    baseline: bool = False,
    name: str | None = None,
) -> "Delivery":
    """Scored loans, with their outcomes if the source has the status column."""
    return Delivery(spec, source, as_of, today, name, loans=True, baseline=baseline)


def read_outcomes(
    spec: Spec, source: Source, *, as_of: date | None = None, today: date, name: str | None = None
) -> "Delivery":
    return Delivery(spec, source, as_of, today, name, loans=False, baseline=False)


class Delivery:
    """Iterate it once for its chunks. It may raise InputError until the last one has been given."""

    def __init__(
        self,
        spec: Spec,
        source: Source,
        as_of: date | None,
        today: date,
        name: str | None,
        *,
        loans: bool,
        baseline: bool,
    ) -> None:
        if not loans and spec.outcome is None:
            raise InputError(f"The model {spec.name} has no [outcome]. Add it to the model file.")
        if as_of and as_of > today:
            raise InputError(
                f"--as-of {as_of} is in the future. Give the day on which the outcomes were seen."
            )
        self._spec, self._as_of, self._today, self._loans = spec, as_of, today, loans
        names = [spec.columns.id, spec.columns.date, *(field.column for field in spec.fields)]
        if outcome := spec.outcome:
            names += filter(None, [outcome.column, outcome.bad_date, outcome.as_of])
        self._table = sources.open_table(source, spec.input, set(map(categories.key, names)), name)
        self._problems = self._table.problems
        self._conversion = Conversion(self._table, spec.input, spec.timezone, today)
        self.name = self._problems.name
        self.fields = self._choose_columns(baseline)
        self._problems.check()
        self._seen_loans, self._seen_outcomes = Doubles(), Doubles()
        self._rows = self._duplicates = self._blank_statuses = self._scored = 0
        self._receipt: Receipt | None = None
        # A caller's own iterator may be tied to its thread, so only files are read ahead.
        self._chunks = ahead(self._read()) if isinstance(source, str | PathLike) else self._read()

    def __iter__(self) -> Iterator[Chunk]:
        return self._chunks

    @property
    def has_dates(self) -> bool:
        return "date" in self._conversion

    @property
    def has_outcomes(self) -> bool:
        return "status" in self._conversion

    @property
    def has_snapshots(self) -> bool:
        """Whether a loan may have several observations."""
        return "as_of" in self._conversion or not self._loans

    @property
    def receipt(self) -> Receipt:
        if self._receipt is None:
            raise RuntimeError("a delivery has no receipt until all its chunks have been read")
        return self._receipt

    def _choose(self, key: str, name: str, convert: Convert, required: bool) -> bool:
        place = layout.match(self._table.header, name, self._problems, required)
        if place is not None:
            self._conversion.choose(key, place, convert)
        return place is not None

    def _choose_columns(self, baseline: bool) -> tuple[Field, ...]:
        spec, conversion, fields = self._spec, self._conversion, []
        self._choose("id", spec.columns.id, texts.ids, not baseline)
        if self._loans or spec.recurring:
            self._choose("date", spec.columns.date, conversion.dates(), not baseline)
        for field in spec.fields if self._loans else ():
            feature = field.column in spec.features.categorical
            convert: Convert = texts.Categories(limited=feature)
            if field.is_number:
                convert = conversion.numbers(fraction=field.key == "pd")
            optional = baseline and (field.key == "weight" or not (field.is_number or feature))
            optional = optional or field.key in fillable(spec)
            optional = optional or field in spec.flag_fields
            if baseline and field in spec.further_fields:
                optional = field.column not in spec.features.names
            if self._choose(field.key, field.column, convert, not optional):
                fields.append(field)
        outcome = spec.outcome
        if outcome and not self._loans:
            self._refuse_flags(outcome)
        if outcome and self._choose(
            "status", outcome.column, partial(texts.statuses, outcome), not self._loans
        ):
            if outcome.as_of:
                self._choose("as_of", outcome.as_of, conversion.dates(), False)
            if outcome.bad_date and outcome.window_months:
                self._choose("bad_date", outcome.bad_date, conversion.dates(), True)
        return tuple(fields)

    def _refuse_flags(self, outcome: Outcome) -> None:
        for flag in outcome.flags:
            there = layout.match(self._table.header, flag, self._problems, False) is not None
            if there and categories.key(flag) != categories.key(outcome.column):
                self._problems.add(
                    "this flag is read with the loans, and not with outcomes alone. Load the loans "
                    "again with it filled in, and leave it out here.",
                    column=flag,
                )

    def _read(self) -> Iterator[Chunk]:
        faulty = False
        for batch in self._conversion:
            if faulty:
                break
            self._check(batch)
            chunk = self._chunk(batch)
            self._rows += len(batch.lines)
            # A small input is read to its end even so, to list all that is wrong with it.
            faulty = bool(self._problems)
            if not faulty and (chunk.loans or chunk.outcomes):
                yield chunk
        if self._loans and self._rows and not self._scored and not self._problems:
            self._problems.add(
                "no row has a score. Fill the column, or name the right one in the model file.",
                column=getattr(self._spec.columns, self._spec.score_key),
            )
        self._problems.check()
        self._seen_loans = self._seen_outcomes = Doubles()  # frees their memory
        self._receipt = Receipt(
            name=self.name,
            rows=self._rows,
            duplicates=self._duplicates,
            skipped_lines=dict(self._table.skipped),
            blank_statuses=self._blank_statuses,
        )

    def _check(self, batch: Typed) -> None:
        values, columns = batch.values, batch.columns
        if "date" in values:
            columns["date"].require(values["date"], "the date is blank. Fill it in.")
        for key in values.keys() & {"date", "as_of", "bad_date"}:
            # When the past is replayed, the source already knows of later defaults.
            today = max(self._today, clock.today(self._spec)) if key == "bad_date" else self._today
            columns[key].refuse(
                mask(pc.greater(values[key], today)),
                "{value} is in the future (today is {today}). Correct it, or check "
                "[input] date_format in the model file.",
                today=today,
            )
        if "pd" in values:
            outside = mask(pc.or_(pc.less(values["pd"], 0.0), pc.greater(values["pd"], 1.0)))
            if outside.any():
                least, most = pc.min_max(values["pd"]).as_py().values()
                cure = "Correct it, or if these are points, name the column as columns.score."
                if least >= 0 and most <= 100:
                    cure = "It looks like a percentage: divide by 100, or add the % sign."
                columns["pd"].refuse(outside, "{value} is not a PD from 0 to 1. " + cure)
        check_decisions_and_flags(batch, self._spec, self._as_of or self._today)
        if "weight" in values:
            positive = mask(pc.greater(values["weight"], 0.0))
            columns["weight"].require(values["weight"], "the weight is blank. Fill it in.")
            columns["weight"].refuse(~positive, "the weight {value} must be above zero.")
            least, most = limits.WEIGHTS
            columns["weight"].refuse(
                mask(pc.or_(pc.less(values["weight"], least), pc.greater(values["weight"], most))),
                "the weight {value} is outside {least:g} to {most:g}. Correct or rescale it.",
                least=least,
                most=most,
            )
        if self._spec.score_key in fillable(self._spec):
            self._scored += len(batch.lines)
        elif self._loans:
            self._scored += len(batch.lines) - values[self._spec.score_key].null_count

    def _chunk(self, batch: Typed) -> Chunk:
        spec, values, count = self._spec, batch.values, len(batch.lines)
        if "id" not in values:
            values["id"] = pa.array(np.arange(count) + self._rows + 1).cast(pa.string())
        values.setdefault("date", pa.nulls(count, pa.date32()))
        identity = pa.record_batch({"id": values["id"], "date": values["date"]})
        id_part = hashing.of_columns(identity.select(["id"]))
        keys = rows.loan_keys(identity, recurring=True) if spec.recurring else id_part
        sound = ~np.logical_or.reduce([column.refused for column in batch.columns.values()])
        loans = outcomes = loan_hashes = outcome_hashes = None
        new, observed = sound, sound
        if spec.outcome and self.has_outcomes:
            final = not spec.outcome.window_months or (self._loans and not self.has_dates)
            outcomes, observed = observe(
                batch, spec.outcome, self._as_of, recurring=spec.recurring, final=final
            )
            outcome_hashes = hashing.of_rows(outcomes, id_part, batch.columns)
        # With no as-of column a loan has one observation, and one look for doubles serves both.
        snapshots = self.has_snapshots
        if self._loans:
            schema = rows.loan_schema(self.fields)
            loans = pa.RecordBatch.from_arrays([values[key] for key in schema.names], schema=schema)
            contents = loan_hashes = hashing.of_rows(loans, id_part, batch.columns)
            if outcome_hashes is not None and not snapshots:
                contents = rows.mix(contents) + outcome_hashes
            new = self._first_sightings(self._seen_loans, keys, contents, sound, batch)
            self._duplicates += count - int(new.sum())
            loans, loan_hashes = _only(new, loans, loan_hashes)
        if outcomes is not None and outcome_hashes is not None:
            self._blank_statuses += count - int(observed.sum())
            if snapshots:
                keys = rows.mix(keys + rows.days(outcomes["as_of"]).astype(np.uint64))
                seen = self._seen_outcomes
                new = self._first_sightings(seen, keys, outcome_hashes, sound & observed, batch)
                if not self._loans:
                    self._duplicates += int((observed & ~new).sum())
            outcomes, outcome_hashes = _only(new & observed, outcomes, outcome_hashes)
        return Chunk(loans, outcomes, loan_hashes, outcome_hashes)

    def _first_sightings(
        self, seen: Doubles, keys: Hashes, contents: Hashes, among: Mask, batch: Typed
    ) -> Mask:
        chosen = slice(None) if among.all() else among
        sightings = seen.see(keys[chosen], contents[chosen], batch.lines[chosen])
        cure = "Keep the right one; a correction goes in a later file."
        if seen is self._seen_outcomes:
            cure += " Snapshots of several days need the column that outcome.as_of names."
        elif "as_of" in batch.values and set(self._spec.flag_fields) & set(self.fields):
            cure += (
                " In a snapshot from before an early flag's window closed, its 0 counts as a blank:"
                " give such snapshots as outcomes alone, without the flag."
            )
        elif not self._spec.recurring:
            cure += ' If accounts are scored each month, set kind = "behaviour".'
        elif not self.has_dates:
            cure += " An account that is there for several months needs the date column."
        clashes = np.flatnonzero(among)[sightings.clashes[:100]]
        for row, earlier in zip(clashes.tolist(), sightings.earlier_lines.tolist(), strict=False):
            self._problems.add(
                "the id {id} is also on {unit} {earlier}, with other values. " + cure,
                int(batch.lines[row]),
                id=quoted(batch.values["id"][row]),
                unit=self._problems.unit,
                earlier=earlier,
            )
        first = among.copy()
        first[chosen] = sightings.first
        return first


def _only(
    kept: Mask, batch: pa.RecordBatch, hashes: Hashes
) -> tuple[pa.RecordBatch | None, Hashes | None]:
    if kept.all():
        return batch, hashes
    return (batch.filter(kept), hashes[kept]) if kept.any() else (None, None)
