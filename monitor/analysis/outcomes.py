"""From statuses, and the days on which they were seen, to what each loan was within its window."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from monitor import rows, windows
from monitor.analysis.counts import run_starts
from monitor.analysis.loans import Label
from monitor.errors import InputError
from monitor.rows import NO_DAY
from monitor.spec import Spec
from monitor.spec.outcome import Meaning, Outcome

GRACE_DAYS = 45  # a monthly export may first show a bad this long after the window has closed
NEVER = np.iinfo(np.int32).max
NO_STATUS = -1

Days = NDArray[np.int32]


class Sightings:
    """All that was seen of each loan. Add observations in the order in which they were loaded."""

    def __init__(self, spec: Spec, observations: Iterable[pa.RecordBatch] = ()) -> None:
        self._spec = spec
        self._parts: list[tuple[np.ndarray, ...]] = []
        self._seen: _Seen | None = None
        for batch in observations:
            self.add(batch)

    def add(self, observations: pa.RecordBatch) -> None:
        if self._spec.outcome and observations.num_rows:
            keys = rows.loan_keys(observations, self._spec.recurring)
            self._parts.append((keys, *_facts(self._spec.outcome, observations)))
            self._seen = None

    def label(self, loans: pa.RecordBatch) -> pa.RecordBatch:
        """The loans, with the columns of `_labelled` unless they have them already."""
        if "outcome" in loans.schema.names:
            return loans
        if not self._parts:
            return _labelled(self._spec, loans, None)
        at, found = self._find(rows.loan_keys(loans, self._spec.recurring))
        return _labelled(self._spec, loans, (self._summary(), at, found))

    def unmatched(self, loan_keys: Iterable[rows.Hashes]) -> int:
        """How many observations belong to none of these loans."""
        if not self._parts:
            return 0
        left = self._summary().observations.copy()
        for keys in loan_keys:
            at, found = self._find(keys)
            left[at[found]] = 0
        return int(left.sum())

    def _summary(self) -> "_Seen":
        if self._seen is None:
            self._parts = [tuple(map(np.concatenate, zip(*self._parts, strict=True)))]
            self._seen = _Seen(*self._parts[0])
        return self._seen

    def _find(self, keys: rows.Hashes) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
        known = self._summary().keys
        order = np.argsort(keys)  # a search in order stays in the processor's cache
        at = np.empty(len(keys), np.intp)
        at[order] = np.minimum(np.searchsorted(known, keys[order]), len(known) - 1)
        return at, known[at] == keys


def label_rows(spec: Spec, loans: pa.RecordBatch, observations: pa.RecordBatch) -> pa.RecordBatch:
    """As `Sightings.label`, where each loan's only observation is in its own row."""
    assert spec.outcome
    at = np.arange(loans.num_rows)
    seen = _Seen(at.view(np.uint64), *_facts(spec.outcome, observations))
    return _labelled(spec, loans, (seen, at, np.ones(len(at), bool)))


def _facts(outcome: Outcome, observations: pa.RecordBatch) -> tuple[np.ndarray, ...]:
    statuses, index = rows.spellings(observations["status"])
    late = [sum(1 << n for n, e in enumerate(outcome.early) if e.adds(s)) for s in statuses]
    return (
        np.array([_meaning(outcome, status) for status in statuses], np.int8)[index],
        rows.days(observations["as_of"]),
        rows.days(observations["bad_date"]),
        np.array(late, np.uint8)[index],
    )


def _labelled(
    spec: Spec,
    loans: pa.RecordBatch,
    matched: "tuple[_Seen, NDArray[np.intp], NDArray[np.bool_]] | None",
) -> pa.RecordBatch:
    """The loans, with an `outcome` column of `Label`s, and `overdue`.

    A loan is overdue if it is unknown though statuses were seen in a month after its window.
    Where the model has early warnings, the columns of `early_columns` follow.
    """
    labels = np.full(loans.num_rows, Label.UNKNOWN, np.int8)
    overdue = np.zeros(loans.num_rows, bool)
    early = {name: np.zeros(loans.num_rows, np.int8) for name in early_columns(spec)}
    if (outcome := spec.outcome) and matched:
        seen, at, found = matched
        labels = np.where(found, _label(spec, outcome, seen, at, loans["date"]), labels)
        open_from = windows.day_number(seen.last_month - outcome.window_months)
        overdue = (labels == Label.UNKNOWN.value) & (rows.days(loans["date"]) < open_from)
        if early and not loans["date"].null_count:
            facts = _early(spec, outcome, seen, at, loans["date"])
            early = {name: np.where(found, facts[name], 0).astype(np.int8) for name in early}
    for name, values in {"outcome": labels, "overdue": overdue.view("i1"), **early}.items():
        loans = loans.append_column(name, rows.column(values))
    return loans


def _meaning(outcome: Outcome, status: str) -> int:
    meaning = outcome.meaning(status) if status else NO_STATUS
    if meaning is None:
        raise InputError(
            f"Stored outcomes have the status {status!r}, which the model file does not list. "
            "Add it to bad, good, closed or indeterminate under [outcome]."
        )
    return meaning


class _Seen:
    """For each loan, the few facts about its observations that the rules ask for."""

    def __init__(
        self, keys: rows.Hashes, meanings: np.ndarray, as_of: Days, bad_day: Days, late: np.ndarray
    ) -> None:
        order = np.arange(len(keys)) if (keys[1:] > keys[:-1]).all() else np.argsort(keys)
        starts = run_starts(keys[order])
        self.observations = np.diff(starts, append=len(keys))
        several = len(starts) < len(keys)
        if several:
            order = _standing_in_order(keys, as_of)
            starts = run_starts(keys[order])
        meanings, as_of, bad_day = meanings[order], as_of[order], bad_day[order]

        def each(reduce: np.ufunc, values: np.ndarray) -> np.ndarray:
            return reduce.reduceat(values, starts) if several else values

        latest = np.append(starts[1:], len(order)) - 1
        self.keys = keys[order[starts]]
        self.last_month = as_of.max(keepdims=True).astype("datetime64[D]").astype("datetime64[M]")
        self.meaning, self.as_of = meanings[latest], as_of[latest]
        # A cure may blank the bad date, and must not erase it.
        dated = each(np.maximum, np.where(bad_day != NO_DAY, np.arange(len(order)), -1))
        self.bad_day = np.where(dated >= 0, bad_day[dated], NO_DAY)
        bad = (meanings == Meaning.BAD.value) & (as_of != NO_DAY)
        self.first_bad = each(np.minimum, np.where(bad, as_of, NEVER))
        self.last_good = each(np.maximum, np.where(meanings == Meaning.GOOD.value, as_of, NO_DAY))
        self.closed = each(np.logical_or, meanings == Meaning.CLOSED.value)
        self._each = starts, meanings, as_of, late, order
        self._firsts: dict[tuple[Meaning, int], Days] = {}

    @cached_property
    def last_clear(self) -> Days:
        """The last day on which each loan was seen open and not bad."""
        starts, meanings, as_of, *_others = self._each
        clear = np.isin(meanings, [Meaning.GOOD, Meaning.INDETERMINATE])
        return np.maximum.reduceat(np.where(clear, as_of, NO_DAY), starts)

    @cached_property
    def _stamps(self) -> NDArray[np.int64]:
        """Each dated status as one rising number: its loan in the high bits, and then its day."""
        starts, meanings, as_of, *_others = self._each
        loan = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(as_of)))
        dated = (as_of != NO_DAY) & (meanings != NO_STATUS)
        return np.append(((loan << 33) + as_of)[dated], np.iinfo(np.int64).max)

    def _first_seen(self, meaning: Meaning, late_bits: int = 0) -> Days:
        """The first day on which each loan was seen so. It is kept, since every batch asks."""
        if (meaning, late_bits) not in self._firsts:
            starts, meanings, as_of, late, order = self._each
            so = ((meanings == meaning.value) | (late[order] & late_bits != 0)) & (as_of != NO_DAY)
            first = np.minimum.reduceat(np.where(so, as_of, NEVER), starts)
            self._firsts[meaning, late_bits] = first
        return self._firsts[meaning, late_bits]

    def early_label(self, number: int, at: NDArray[np.intp], closes: np.ndarray) -> np.ndarray:
        """From the sightings up to the first after a short window closed, if it came in time."""
        after = self._stamps[np.searchsorted(self._stamps, (at << 33) + closes)] - (at << 33)
        timely = after <= closes + GRACE_DAYS
        last_day = np.where(timely, after, closes - 1)
        bad = self._first_seen(Meaning.BAD, 1 << number)[at] <= last_day
        good = timely | (self._first_seen(Meaning.CLOSED)[at] <= last_day)
        return np.select([bad, good], [Label.BAD, Label.GOOD], Label.UNKNOWN)


def _standing_in_order(keys: rows.Hashes, as_of: Days) -> NDArray[np.intp]:
    """The observations that no later load corrected, by loan, with each loan's latest last."""
    order = np.lexsort((as_of, keys))
    key, day = keys[order], as_of[order]
    corrected = np.append((key[1:] == key[:-1]) & (day[1:] == day[:-1]), False)
    standing = np.sort(order[~corrected])
    standing = standing[np.argsort(keys[standing], kind="stable")]
    # One with no as-of is as recent as any that was loaded before it. The loan's number goes in
    # the high bits, so that one running maximum serves all loans.
    key = keys[standing]
    loan = np.cumsum(np.append(False, key[1:] != key[:-1]), dtype=np.int64)
    recency = (loan << 33) + as_of[standing]
    recency = np.where(as_of[standing] == NO_DAY, np.maximum.accumulate(recency), recency)
    return standing[np.argsort(recency, kind="stable")]


def _label(
    spec: Spec, outcome: Outcome, seen: _Seen, at: NDArray[np.intp], dates: pa.Array
) -> NDArray[np.int8]:
    meaning = seen.meaning[at]
    by_meaning = [Label.BAD, Label.GOOD, Label.GOOD, Label.INDETERMINATE, Label.UNKNOWN]
    final: NDArray[np.int8] = np.array(by_meaning, np.int8)[meaning]
    if outcome.window_months == 0 or dates.null_count:
        return final

    closes = windows.closes(dates, outcome.window_months)
    bad_day, as_of = seen.bad_day[at], seen.as_of[at]
    dated = _is_dated(spec, bad_day, dates)
    seen_bad = final == Label.BAD if outcome.is_flag else seen.first_bad[at] <= closes + GRACE_DAYS
    fresh = (as_of >= closes) | (as_of == NO_DAY)
    rules = [
        (dated & (bad_day <= closes), Label.BAD),
        (dated, Label.GOOD),
        (seen_bad, Label.BAD),
        (seen.closed[at] | (seen.last_good[at] >= closes), Label.GOOD),
        ((final == Label.INDETERMINATE) & fresh, Label.INDETERMINATE),
    ]
    holds, labels = zip(*rules, strict=True)
    return np.asarray(np.select(holds, labels, Label.UNKNOWN), np.int8)


def _is_dated(spec: Spec, bad_day: Days, dates: pa.Array) -> NDArray[np.bool_]:
    # An account that is scored again may still carry the date of an earlier default.
    return (
        bad_day >= windows.day_number(rows.months(dates)) if spec.recurring else bad_day != NO_DAY
    )


def early_columns(spec: Spec) -> list[str]:
    """`bad_in` is the month on book in which a loan went bad, or 0, and `clear_for` is how many
    it is known to have lasted. `early_N` has the `Label`s of a short outcome that is no flag.
    """
    if spec.outcome is None:
        return []
    shorter = [f"early_{n}" for n, early in enumerate(spec.outcome.early) if not early.flag]
    return [*(["bad_in", "clear_for"] if spec.outcome.vintage_months else []), *shorter]


def _early(
    spec: Spec, outcome: Outcome, seen: _Seen, at: NDArray[np.intp], dates: pa.Array
) -> dict[str, np.ndarray]:
    bad_day = seen.bad_day[at]
    dated = _is_dated(spec, bad_day, dates)
    # A bad with no date went bad at some time after it was last seen clear, unless it has cured.
    undated_bad = (seen.first_bad[at] != NEVER) | (seen.meaning[at] == Meaning.BAD.value)
    cured = seen.last_clear[at] > seen.first_bad[at]
    clear_until = np.select(
        [dated, cured, seen.closed[at] & ~undated_bad],
        [bad_day - 1, NO_DAY, NEVER],
        seen.last_clear[at],
    )
    facts = {}
    if most := outcome.vintage_months:
        facts["clear_for"] = lasted = windows.completed(dates, clear_until, most)
        facts["bad_in"] = np.where(dated & (lasted < most), lasted + 1, 0)
    for number, early in enumerate(outcome.early):
        if not early.flag:
            closes = windows.closes(dates, early.window_months)
            otherwise = (
                seen.early_label(number, at, closes)
                if early.also_bad
                else np.where(clear_until >= closes, Label.GOOD, Label.UNKNOWN)
            )
            facts[f"early_{number}"] = np.where(dated & (bad_day <= closes), Label.BAD, otherwise)
    return facts
