"""The same loans cut in other ways: by segment, by group, by a challenger, and by last grade."""

from monitor.result.calibration import GradeSource
from monitor.result.checks import Check, Light
from monitor.result.part import Count, Interval, Part


class Slice(Part):
    """The loans that have one value of a column."""

    label: str
    loans: Count  # scored in the month
    matured: Count
    bads: Count
    expected_bads: float | None
    calibration: float | None
    calibration_interval: Interval | None
    gini: float | None


class Segment(Slice):
    share: float | None
    baseline_share: float | None
    baseline_gini: float | None
    status: Light
    checks: list[Check]  # those in breach are among the run's checks too
    thin: list[str] = []  # the checks, and "gini", whose values rest on too little to print


class Segmentation(Part):
    column: str
    segments: list[Segment]  # largest first


class Group(Slice):
    approval_rate: float | None
    approval_ratio: float | None  # to the reference group's
    approval_ratio_interval: Interval | None


class Grouping(Part):
    column: str
    reference: str | None  # the most often approved of the groups that are not tiny
    by_cut_off: bool  # with no decision column, passing the cut-off stands for approval
    groups: list[Group]


class Swapped(Part):
    loans: Count
    bads: Count
    bad_rate: float | None


class SwapSet(Part):
    """Each score turns down its riskiest loans: the same share, but for ties."""

    at_cut_off: bool  # else the champion turns down its riskiest tenth
    turned_down: float
    both_accept: Swapped
    swapped_in: Swapped  # only the challenger accepts
    swapped_out: Swapped  # only the champion accepts
    both_decline: Swapped


class Challenge(Part):
    column: str
    loans: Count  # matured, with both scores
    bads: Count
    champion_auc: float
    challenger_auc: float
    difference: float  # challenger − champion
    difference_interval: Interval | None
    p_value: float | None  # paired DeLong, two-sided
    swap_set: SwapSet


class Migration(Part):
    """Accounts by last month's grade (rows) and this month's (columns), riskiest first."""

    source: GradeSource
    since: str
    grades: list[str]
    accounts: list[list[Count]]
    left: list[Count]  # by last month's grade
    joined: list[Count]
    stayed: float  # shares of the accounts that have a grade in both months
    improved: float
    worsened: float
