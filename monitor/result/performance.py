"""How the model did on loans whose outcome window has closed."""

from monitor.result.part import Count, Interval, Part


class Band(Part):
    """A row of the rank-order table: one of launch's score bins."""

    label: str
    loans: Count
    bads: Count
    bad_rate: float | None
    bad_rate_interval: Interval | None
    expected_bads: float | None
    predicted_rate: float | None
    bads_captured: float | None  # share of all bads, in this band and the riskier ones


class Curve(Part):
    """Cumulative shares from the riskiest score on, at up to about 100 points, KS's among them."""

    loans: list[float]
    goods: list[float]
    bads: list[float]


class Sample(Part):
    """One set of loans with outcomes. A figure that cannot be computed is None."""

    loans: Count  # goods and bads
    bads: Count
    unknown: Count
    indeterminate: Count
    unscored: Count
    bad_rate: float | None
    expected_bads: float | None
    calibration: float | None  # actual over expected bads
    calibration_interval: Interval | None
    auc: float | None = None
    auc_interval: Interval | None = None
    gini: float | None = None
    gini_interval: Interval | None = None
    ks: float | None = None
    curve: Curve | None = None
    bands: list[Band]  # riskiest first, and the same bands for launch and now


class Performance(Sample):
    cohorts: list[str]
    baseline: Sample
