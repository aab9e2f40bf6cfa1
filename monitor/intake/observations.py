"""Observations of outcomes: a status, and the day on which it was seen."""

from collections.abc import Callable
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monitor import rows, windows
from monitor.intake.conversion import Typed
from monitor.intake.problems import Mask, mask, quoted
from monitor.spec import Spec, text_key
from monitor.spec.outcome import Meaning, Outcome, status_key

_SHOWN_STATUSES = 12


def observe(
    batch: Typed, outcome: Outcome, as_of: date | None, *, recurring: bool, final: bool
) -> tuple[pa.RecordBatch, Mask]:
    """One row for each of the batch's, and which of them observe anything.

    `final` outcomes need no day on which they were seen.
    """
    values, column = batch.values, batch.columns["status"]
    no_days = pa.nulls(len(batch.lines), pa.date32())
    seen, bad_date = values.get("as_of", no_days), values.get("bad_date", no_days)
    if as_of:
        seen = seen.fill_null(as_of)
    assert column.encoded is not None
    distinct = [status or "" for status in column.encoded.dictionary.to_pylist()]
    index = column.encoded.indices.to_numpy()
    meanings = [outcome.meaning(status) for status in distinct]
    unlisted = [n for n, status in enumerate(distinct) if status.strip() and meanings[n] is None]
    if unlisted:
        column.problems.add(
            "a status is not listed in the model file: {statuses}. "
            "Add each to bad, good, closed or indeterminate under [outcome].",
            int(batch.lines[np.argmax(index == unlisted[0])]),
            column.name,
            statuses=", ".join(quoted(distinct[n]) for n in unlisted[:_SHOWN_STATUSES]),
        )
    dated = mask(bad_date.is_valid())
    if not final and seen.null_count:
        needy = {Meaning.GOOD} if outcome.is_flag else {Meaning.GOOD, Meaning.BAD}
        undated = np.array([meaning in needy for meaning in meanings])[index]
        undated &= mask(seen.is_null()) & ~dated
        for key in batch.columns.keys() & {"as_of", "bad_date"}:
            undated &= ~batch.columns[key].refused
        column.refuse(
            undated,
            "the status {value} means nothing without the day on which it was seen. Give that day "
            "with --as-of YYYY-MM-DD (as_of= in Python), or in a column named by outcome.as_of.",
        )
    scored = values.get("date", no_days) if recurring else no_days
    arrays = [values["id"], scored, values["status"], seen, bad_date]
    observed = mask(values["status"].is_valid()) | dated
    return pa.RecordBatch.from_arrays(arrays, schema=rows.OUTCOMES), observed


def check_decisions_and_flags(batch: Typed, spec: Spec, seen: date) -> None:
    """Refuses unlisted values, and blanks a flag's 0 if its window was open when it was `seen`."""
    values = batch.values

    def holding(key: str, test: Callable[[str], bool]) -> Mask:
        distinct, index = rows.spellings(values[key])
        return np.array(list(map(test, distinct)), bool)[index]

    if spec.decisions.column and (key := text_key(spec.decisions.column)) in values:
        batch.columns[key].refuse(
            holding(key, lambda value: spec.decisions.meaning(value) is None),
            "the decision {value} is not listed in the model file. "
            "Add it to booked, not_taken_up or declined under [decisions].",
        )
    for early in spec.outcome.early if spec.outcome else ():
        if not early.flag or (key := text_key(early.flag)) not in values:
            continue
        batch.columns[key].refuse(
            holding(key, lambda value: status_key(value) not in ("0", "1", "")),
            "{value} is not a flag. Write 1 for bad, 0 for good, or nothing while it is unknown.",
        )
        if "date" in values:
            days = values.get("as_of", pa.nulls(len(batch.lines), pa.date32())).fill_null(seen)
            closes = windows.closes(values["date"].fill_null(seen), early.window_months)
            unripe = holding(key, lambda value: status_key(value) == "0") & (
                closes > rows.days(days)
            )
            values[key] = pc.if_else(unripe, None, values[key])
            batch.columns[key].encoded = None  # it no longer matches, and is what gets hashed
