"""The validator's tests of the PD. They are evidence, and set no light."""

from typing import Literal

from monitor.result.part import Count, Interval, Part

GradeSource = Literal["master_scale", "column", "launch_bands"]


class Grade(Part):
    """The p-values are one-sided: a small one says that the PD is too low."""

    label: str
    loans: Count
    bads: Count
    pd: float  # the mean of its loans
    bad_rate: float
    jeffreys_p: float
    binomial_p: float
    correlated_p: float | None  # with the model file's asset correlation, if it gives one


class Statistic(Part):
    value: float
    p_value: float


class Line(Part):
    """Actual log-odds as a line in predicted ones. A perfect model has 0 and 1."""

    intercept: float
    intercept_interval: Interval
    slope: float
    slope_interval: Interval


class Concentration(Part):
    index: float  # the ECB's: 0 when grades are equally full, 1 when one holds every loan
    herfindahl: float  # the plain sum of squared shares
    launch_index: float | None
    p_value: float | None


class CalibrationTests(Part):
    source: GradeSource
    asset_correlation: float
    grades: list[Grade]  # those that have loans, riskiest first
    overall: Grade
    hosmer_lemeshow: Statistic | None
    degrees_of_freedom: int
    spiegelhalter: Statistic | None  # two-sided
    brier: float
    blind_brier: float  # of giving every loan the actual bad rate
    line: Line | None
    auc_test: Statistic | None  # the ECB's, against launch's AUC
    concentration: Concentration | None
