"""Stored rows, made ready for the analysis under a model file that may have changed since."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monitor import rows
from monitor.analysis import points, recent
from monitor.analysis.loans import LocalLoans
from monitor.analysis.outcomes import Sightings
from monitor.errors import InputError
from monitor.spec import Field, number_key, text_key
from monitor.spec.scorecard import fillable
from monitor.spool import Spool, View
from monitor.store.database import Session
from monitor.store.ledger import SIDES, Ledger
from monitor.store.models import Model
from monitor.store.reader import Reader

GROUP_ROWS = 2_000_000  # of loans and observations


@dataclass(frozen=True)
class StoredLoans:
    loans: LocalLoans
    by_load: Counter[int]  # how many came from each load
    content: int  # a sum of hashes, so the same in any order
    with_outcomes: int

    def digest(self, *, outcomes: bool) -> str:
        total = self.with_outcomes if outcomes else self.content
        return f"{self.by_load.total()}:{total % 2**64:016x}"


def read(
    session: Session,
    model: Model,
    ledger: Ledger,
    months: Sequence[str],
    *,
    outcomes: bool,
    narrow: bool = False,
) -> StoredLoans:
    reader, keys, parts = Reader(session, model, ledger), columns_to_read(model, narrow=narrow), []
    for group in _groups(ledger, months):
        seen = Sightings(model.spec, reader.outcomes(group) if outcomes and group else ())
        parts.append(prepare(model, ledger, reader.loans(group, keys), seen, narrow=narrow))
    return joined(parts)


def _groups(ledger: Ledger, months: Sequence[str]) -> list[list[str]]:
    """Small months go together. Large ones go alone, since their outcomes are matched in memory."""
    groups: list[list[str]] = [[]]
    held = 0
    for month in months:
        if held >= GROUP_ROWS:
            groups, held = [*groups, []], 0
        groups[-1].append(month)
        sides = (getattr(load.contents, side) for load in ledger.deliveries for side in SIDES)
        held += sum(side.months[month].rows for side in sides if month in side.months)
    return groups


def joined(parts: Sequence[StoredLoans]) -> StoredLoans:
    tables = View(lambda: chain.from_iterable(part.loans.tables for part in parts))
    keys = frozenset.intersection(*(part.loans.keys for part in parts))
    return StoredLoans(
        LocalLoans(parts[0].loans.spec, tables, keys),
        sum((part.by_load for part in parts), Counter[int]()),
        sum(part.content for part in parts),
        sum(part.with_outcomes for part in parts),
    )


def columns_to_read(model: Model, *, narrow: bool = False) -> list[str]:
    forms = (key for field in _monitored(model, narrow) for key in _forms(field))
    return [key for key in forms if key in model.row_columns]


def prepare(
    model: Model,
    ledger: Ledger,
    batches: Iterable[pa.RecordBatch],
    sightings: Sightings,
    *,
    narrow: bool = False,
) -> StoredLoans:
    """`batches` hold `columns_to_read`. The loans get their outcomes from `sightings`."""
    recorded = {load.number: set(load.contents.fields) for load in ledger.loads}
    # A feature that was not recorded is not a missing value, so the table cannot score its loan.
    needed = [Field(feature.key, feature.name) for feature in points.of_model(model.spec)]
    whole = [n for n, keys in recorded.items() if all(keys & set(_forms(f)) for f in needed)]
    spool, by_load, content, with_outcomes = Spool(), Counter[int](), 0, 0
    for stored in batches:
        loads, counts = np.unique(stored["load"].to_numpy(), return_counts=True)
        by_load.update(dict(zip(loads.tolist(), counts.tolist(), strict=True)))
        batch, hashes = _typed(model, stored, narrow), _hashes(model, stored, recorded)
        if needed:
            batch = points.fill(model.spec, batch, np.isin(stored["load"].to_numpy(), whole))
        batch = sightings.label(batch)
        with_outcomes += int(rows.mix(hashes + batch["outcome"].to_numpy().astype(np.uint64)).sum())
        content += int(rows.mix(hashes).sum())
        spool.add(batch)
    keys = frozenset(
        field.key
        for field in _monitored(model, narrow)
        if all(recorded[load].intersection(_forms(field)) for load in by_load)
    )
    _refuse_without_scores(model, ledger, by_load, whole)
    loans = LocalLoans(model.spec, spool, keys.union(fillable(model.spec)))
    return StoredLoans(loans, by_load, content, with_outcomes)


def _monitored(model: Model, narrow: bool) -> Iterator[Field]:
    """Columns that are only kept are not read. `narrow` is for the months of `Spec.recent`."""
    spec = model.spec
    if narrow and not fillable(spec):
        return iter(recent.fields(spec))
    keys = {*map(spec.features.key, spec.features.names), *(f.key for f in spec.further_fields)}
    return (f for f in spec.fields if ":" not in f.key or f.key in keys)


def _hashes(model: Model, stored: pa.RecordBatch, recorded: dict[int, set[str]]) -> rows.Hashes:
    """Without the early flags: filling one in is no news for the month in which it was scored."""
    hashes = np.asarray(stored["hash"].to_numpy().view(np.uint64))
    for flag in model.spec.flag_fields:
        loads = [number for number, keys in recorded.items() if flag.key in keys]
        part = rows.content_hashes(stored.select([flag.key]))
        hashes = hashes - part * np.isin(stored["load"].to_numpy(), loads)
    return hashes


def _forms(field: Field) -> list[str]:
    """A column may have been stored as text and be numeric now, or the other way round."""
    if ":" not in field.key:
        return [field.key]
    return [field.key, (text_key if field.is_number else number_key)(field.column)]


def _typed(model: Model, stored: pa.RecordBatch, narrow: bool) -> pa.RecordBatch:
    columns = {name: stored[name] for name in ("id", "date")}
    for field in _monitored(model, narrow):
        columns[field.key] = stored[field.key]
        for other in _forms(field)[1:]:
            if other in model.row_columns and stored[field.key].null_count:
                from monitor.intake import kept

                converted = kept.convert(model.spec, field, stored[other])
                columns[field.key] = pc.coalesce(stored[field.key], converted)
    return pa.RecordBatch.from_arrays(list(columns.values()), list(columns))


def _refuse_without_scores(
    model: Model, ledger: Ledger, used: Iterable[int], scorable: list[int]
) -> None:
    for load in (ledger.loads[number - 1] for number in used):
        needed = {"pd", "score"} if load.kind == "baseline" else {"pd", "score", "weight"}
        if load.number in scorable:
            needed -= set(fillable(model.spec))
        for field in model.spec.fields:
            if field.key in needed and field.key not in load.contents.fields:
                cure = "Set the baseline" if load.kind == "baseline" else "Load those loans"
                raise InputError(
                    f"Load {load.number} of {model.name} was stored before the model file named "
                    f"columns.{field.key}. {cure} again, with the column {field.column!r}."
                )
