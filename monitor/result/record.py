"""What a run was given, and what it used."""

from collections import Counter
from datetime import datetime
from typing import Literal, Self

from monitor.result.governance import Governance
from monitor.result.part import Count, Part

SampleKind = Literal["development", "holdout", "unknown"]
LeftOut = Literal["other_months", "duplicate", "repeated", "corrected", "withdrawn"]


class Receipt(Part):
    """What one file, frame or query held."""

    name: str
    rows: int  # of data, duplicates included
    duplicates: int = 0  # rows that it held twice
    skipped_lines: dict[str, int] = {}  # lines that are not data, by kind: title, blank, note...
    blank_statuses: int = 0
    load: int | None = None  # its number, once stored


class Data(Part):
    """Rows of loans for the month: `received` is `used` plus all that are left out."""

    received: int
    used: int
    left_out: dict[LeftOut, int]
    receipts: list[Receipt]  # of the month's loans, and of its cohorts' loans and outcomes
    unmatched_outcomes: int = 0

    @classmethod
    def of_input(
        cls, by_month: Counter[str], month: str, receipts: list[Receipt], unmatched: int
    ) -> Self:
        """For loans that are read whole, and not stored. Their receipt is the first."""
        left_out: dict[LeftOut, int] = {
            "other_months": by_month.total() - by_month[month],
            "duplicate": receipts[0].duplicates,
        }
        return cls(
            received=receipts[0].rows,
            used=by_month[month],
            left_out={reason: count for reason, count in left_out.items() if count},
            receipts=receipts,
            unmatched_outcomes=unmatched,
        )


class ModelFacts(Part):
    title: str
    owner: str | None
    tier: str | None
    kind: str
    language: str
    limitations: list[str]
    score_column: str
    score_unit: Literal["pd", "points"]
    higher_is_safer: bool
    weighted: bool
    window_months: int | None  # None when no outcome is monitored
    pool_months: int | None
    thresholds: dict[str, dict[str, float]]


class BaselineFacts(Part):
    loans: Count
    months: list[str]  # empty when it has no dates
    sample: SampleKind
    outcomes: Literal["complete", "open", "incomplete", "none"]


class SparkFacts(Part):
    """The queries that a run read, where no rows are stored."""

    loans: str
    outcomes: str | None
    months: list[str]  # of those that the run may use, the ones that had loans


class Record(Part):
    """Enough to find every input of a stored run again."""

    created_at: datetime
    created_by: str
    model_version: int
    model_sha256: str
    baseline_version: int
    last_load: int  # later loads, and later withdrawals, played no part
    loans_digest: str
    cohorts_digest: str
    earlier_runs: dict[str, int]  # month: version
    changes: list[str]  # why this version replaces the one before; empty for the first
    spark: SparkFacts | None = None
    governance: Governance = Governance()
    chain_head: str | None = None  # `number:hash` of the newest event before this run
