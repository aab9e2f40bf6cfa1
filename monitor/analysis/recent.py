"""What a run takes from the months besides its own and its matured cohorts."""

import numpy as np

from monitor import months, rows
from monitor.analysis.ageing import Ageing, cohort_codes, months_on_book, short_outcome
from monitor.analysis.early import observed_ages
from monitor.analysis.loans import Batch, Loans
from monitor.spec import Field, Spec, text_key


def fields(spec: Spec) -> list[Field]:
    """The few columns that are used of these months."""
    texts = filter(None, [spec.decisions.column, spec.grades.column if spec.recurring else None])
    keys = {"pd", "score", "weight", *map(text_key, texts)}
    return [field for field in spec.fields if field.key in keys or field in spec.flag_fields]


def digest(spec: Spec, month: str, recent: Loans) -> str:
    """Changes with what early warnings and migration use, and with nothing else.

    So a sighting of a later month on book changes nothing, and nor do the first few sightings of
    one that is not yet observed. It is empty when no loan is used.
    """
    outcome, ages = spec.outcome, {}
    hashed = [field.key for field in fields(spec) if field not in spec.flag_fields]
    if outcome and outcome.vintage_months:
        most, cohorts = outcome.vintage_months, outcome.vintages(month)
        ages = observed_ages(Ageing.count(recent, months_on_book, most, cohorts))

    def uses(batch: Batch) -> list[tuple[np.ndarray, np.ndarray | int]]:
        """For each use, the loans that it takes, and what it takes of their outcomes."""
        previous = cohort_codes(batch, [months.shift(month, -1)]) == 0
        found: list[tuple[np.ndarray, np.ndarray | int]] = [(previous & spec.recurring, 0)]
        if ages:
            age = np.array([ages.get(n, 0) for n in range(most + 1)])[cohort_codes(batch, cohorts)]
            bad_in, clear_for = months_on_book(batch)
            fate = np.where((bad_in > 0) & (bad_in <= age), -bad_in, np.minimum(clear_for, age))
            found.append((age > 0, fate + 256 * age))
        for number, early in enumerate(outcome.early if outcome else ()):
            bad, good = short_outcome(number, early)(batch)
            found.append((cohort_codes(batch, early.cohorts(month)) >= 0, 2 * bad + good))
        return found

    def of(batch: Batch) -> int:
        if not len(batch):
            return 0
        hashes = rows.content_hashes(batch.table.select(["id", "date", *hashed]))
        total = 0
        for use, (taken, facts) in enumerate(uses(batch)):
            salted = rows.mix(hashes + np.uint64(use)) + np.asarray(facts).astype(np.uint64)
            total += int(rows.mix(salted)[taken & batch.lent].sum())
        return total

    total = sum(recent.map(of)) % 2**64
    return f"+{total:016x}" if total else ""


def without_digest(cohorts_digest: str) -> str:
    """The matured cohorts' part of a run's digest, to which `digest` was appended."""
    return cohorts_digest.partition("+")[0]
