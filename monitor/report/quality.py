"""Which columns the report's data-quality table lists."""

from monitor.result import Evaluation
from monitor.result.stability import Drift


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
