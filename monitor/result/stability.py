"""How the loans scored in the month differ from those at launch."""

from typing import Literal

from monitor.result.part import Count, Part


class Bin(Part):
    label: str
    baseline: Count
    current: Count
    baseline_share: float
    current_share: float
    psi: float  # this bin's part of the total


class Pair(Part):
    baseline: float
    current: float


class Drift(Part):
    """With no loans to compare, or a column that was not recorded, `psi` is None."""

    kind: Literal["numeric", "categorical"]
    psi: float | None = None
    bins: list[Bin] = []
    missing: Pair | None = None
    unseen: list[str] = []  # the commonest categories that launch did not have
    unseen_share: float | None = None  # of loans in such a category, or outside launch's range
    unit_factor: float | None = None  # values look multiplied by this, as if their unit changed


class ScoreDrift(Drift):
    ks_distance: float | None = None
    mean: Pair | None = None
    # Both cumulative distributions, at up to about 100 rising scores.
    scores: list[float] = []
    baseline_cdf: list[float] = []
    current_cdf: list[float] = []


class Stability(Part):
    loans: Count
    score: ScoreDrift
    features: dict[str, Drift]
