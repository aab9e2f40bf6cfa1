"""What can be said before the outcome window closes."""

from monitor.result.part import Count, Interval, Part


class AgainstLaunch(Part):
    """Bads so far, and those that launch's loans had with the same scores and months on book."""

    cohorts: list[str]
    loans: Count
    bads: Count
    unknown: Count
    bad_rate: float
    expected_bads: float | None
    ratio: float | None
    ratio_interval: Interval | None


class Vintage(AgainstLaunch):
    bad_rates: list[float]  # cumulative, from month 1 on book to the last that was observed


class Vintages(Part):
    baseline: list[float]  # launch's curve; empty if it has no dates
    cohorts: list[Vintage]  # oldest first


class ShortOutcome(Part):
    name: str
    window_months: int
    now: AgainstLaunch | None  # None until some of its cohorts' outcomes are known
    baseline_bad_rate: float | None


class Expected(Part):
    bad_rate: float
    auc: float | None


class Outlook(Part):
    """An estimate from the PDs of booked loans alone. It cannot see a change in behaviour."""

    loans: Count
    now: Expected
    baseline: Expected | None


class EarlyWarning(Part):
    vintages: Vintages | None
    outcomes: list[ShortOutcome]
    outlook: Outlook | None
