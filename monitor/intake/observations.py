"""Observations of outcomes: a status, and the day on which it was seen."""

from datetime import date

import numpy as np
import pyarrow as pa

from monitor import rows
from monitor.intake.conversion import Typed
from monitor.intake.problems import Mask, mask, quoted
from monitor.spec.outcome import Meaning, Outcome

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
