"""Which columns and sources the report's section on data lists."""

from collections import Counter

from monitor.language import _
from monitor.result import Evaluation
from monitor.result.record import Receipt
from monitor.result.stability import Drift

_SOURCE_ROWS = 5


def remarkable_columns(evaluation: Evaluation) -> list[tuple[str, Drift]]:
    """Those with missing, unseen or rescaled values, the most changed first."""
    stability = evaluation.stability
    if stability is None:
        return []
    columns = [(evaluation.about.score_column, stability.score), *stability.features.items()]
    remarkable = [(name, drift) for name, drift in columns if any(_concern(drift))]
    return sorted(remarkable, key=lambda column: _concern(column[1]), reverse=True)


def _concern(drift: Drift) -> tuple[bool, float, float]:
    launch, now = (drift.missing.baseline, drift.missing.current) if drift.missing else (0, 0)
    return drift.unit_factor is not None, abs(now - launch) + (drift.unseen_share or 0), now


def sources(receipts: list[Receipt]) -> list[Receipt]:
    """Of many, those that lost something and then the newest. A last row sums the others."""
    if len(receipts) <= _SOURCE_ROWS:
        return receipts
    ranked = sorted(receipts, key=_lost_something)
    others, named = ranked[: 1 - _SOURCE_ROWS], ranked[1 - _SOURCE_ROWS :]
    summed = Receipt(
        name=_("{count} other sources").format(count=len(others)),
        rows=sum(receipt.rows for receipt in others),
        duplicates=sum(receipt.duplicates for receipt in others),
        blank_statuses=sum(receipt.blank_statuses for receipt in others),
        skipped_lines=sum((Counter(receipt.skipped_lines) for receipt in others), Counter[str]()),
    )
    return [*named[::-1], summed]


def _lost_something(receipt: Receipt) -> bool:
    return any((receipt.duplicates, receipt.blank_statuses, *receipt.skipped_lines.values()))
