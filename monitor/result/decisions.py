"""What the cut-off does, and how far decisions follow it."""

from monitor.result.part import Count, Part


class Applicants(Part):
    """All who were scored. A figure is None without the cut-off or decisions that it needs."""

    applicants: Count
    pass_rate: float | None
    approval_rate: float | None
    booking_rate: float | None
    low_side_overrides: Count | None  # approved, though the score failed
    low_side_rate: float | None  # of those who failed
    high_side_overrides: Count | None  # declined, though the score passed
    high_side_rate: float | None  # of those who passed


class Confusion(Part):
    """Booked loans with outcomes, on each side of the cut-off."""

    bads_failed: Count
    goods_failed: Count
    bads_passed: Count
    goods_passed: Count
    precision: float | None  # the bad rate of those that fail
    recall: float | None  # the share of bads that fail
    lift: float | None  # precision over the bad rate of all
    pass_rate: float
    passed_bad_rate: float | None


class TradeOff(Part):
    """At up to 20 cut-offs, strictest first: the share of loans that pass, and their bad rate."""

    cut_offs: list[float]
    approval_rates: list[float]
    bad_rates: list[float]


class Outcomes(Part):
    confusion: Confusion
    trade_off: TradeOff


class Separation(Part):
    loans: Count
    gini: float | None
    ks: float | None


class SameCut(Part):
    """Both samples without the loans that fail. `ks_drop` and `gini_drop` are judged on these."""

    cut_off: float
    now: Separation
    baseline: Separation


class Decisions(Part):
    cut_off: float | None  # in force in the month
    month: Applicants | None
    baseline: Applicants  # at the same cut-off; overrides at the one then in force
    matured_cut_off: float | None  # in force for the last matured cohort
    matured: Outcomes | None
    baseline_matured: Outcomes | None
    same_cut: SameCut | None
