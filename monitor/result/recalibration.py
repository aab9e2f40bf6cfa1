"""A proposal to recalibrate a model. Nothing applies it."""

from typing import Literal

from monitor.result.part import Count, Part

Method = Literal["current", "shift", "sigmoid", "isotonic"]


class Candidate(Part):
    """Each loan is judged by a curve that was fitted without it."""

    method: Method
    log_loss: float
    brier: float
    calibration: float  # actual over expected bads
    band_error: float  # the mean gap between PD and bad rate, over ten bands of equal size


class Step(Part):
    score: float  # points, or the current PD of a model that has none
    current_pd: float | None  # by the model file's scale
    pd: float


class ProposedScale(Part):
    base_score: float
    good_to_bad_odds: float
    pdo: float


class Proposal(Part):
    model: str
    cohorts: list[str]
    loans: Count
    bads: Count
    candidates: list[Candidate]
    chosen: Method  # the simplest that no other beats by more than chance
    score_unit: Literal["pd", "points"]
    # By rising score, with log-odds running straight between steps. Empty if nothing is to change.
    table: list[Step]
    # New log-odds of bad = intercept + slope × the current ones. None with no current PD.
    intercept: float | None
    slope: float | None
    scale: ProposedScale | None  # for points that rise with safety; if isotonic, the nearest line
