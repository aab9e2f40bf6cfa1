"""One pair of features, looked at on demand."""

from collections.abc import Sequence

from monitor.analysis import strategy, terrain
from monitor.analysis.evaluate import Book, evaluate
from monitor.analysis.launch import Launch
from monitor.analysis.ridges.axes import refuse_bad_pair
from monitor.errors import InputError
from monitor.result import Evaluation
from monitor.result.strategy import Strategy


def with_terrain(launch: Launch, book: Book, x: str, y: str) -> Evaluation:
    """The month's result, with this pair's terrain in place of the usual ones."""
    refuse_bad_pair(launch, x, y)
    drawn = terrain.terrain(launch, x, y, book.loans, book.matured if book.cohorts else None)
    evaluation = evaluate(launch, book, ("stability", "ranking", "terrains", "ridges"))
    return evaluation.model_copy(update={"terrains": [drawn]})


def with_strategy(
    launch: Launch, book: Book, x: str, y: str, target: float | None, tiers: Sequence[float] | None
) -> tuple[Evaluation, Strategy]:
    """The tables for the month's matured cohorts, and the result that has their ridges."""
    if launch.spec.outcome and not book.cohorts:
        raise InputError(
            f"No cohort has matured by {book.month}, and strategy tables need outcomes. "
            "Choose a later month."
        )
    evaluation = evaluate(launch, book, ("ranking", "ridges"))
    return evaluation, strategy.strategy(
        launch,
        book.matured,
        x,
        y,
        target_bad_rate=target,
        tier_limits=tiers,
        ridges=evaluation.ridges,
    )
