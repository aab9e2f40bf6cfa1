"""What the model's points table shows, and the model's own terrain."""

from monitor.result.part import Count, Part
from monitor.result.terrain import Cell, Grid


class Suspect(Part):
    """The bin that best tells the scores that differ from those that agree."""

    feature: str
    bin: str
    loans: Count  # that were compared
    mismatched: Count


class Scoring(Part):
    """Where the month's scores came from: each loan is in one of the first three counts."""

    delivered: Count
    from_table: Count
    unscored: Count  # no score came, and the table has no points for one of the loan's values
    compared: Count  # of those delivered, the ones that the table can score
    mismatched: Count  # further from the table than rounding explains
    mean_difference: float | None = None  # delivered − table, in points, where they differ
    suspect: Suspect | None = None


class CardBin(Part):
    label: str
    points: float | None
    launch_share: float
    share: float | None  # of the month's loans
    launch_woe: float | None  # ln(bad share / good share); None with no matured loan in the bin
    woe: float | None  # of the matured cohorts
    reversed: bool  # it was on one side of zero and is on the other, by more than chance


class CardFeature(Part):
    shift: float | None  # mean points in the month − at launch
    launch_iv: float | None
    iv: float | None
    bins: list[CardBin]


class ScorecardReview(Part):
    higher_is_safer: bool
    scoring: Scoring
    shift: float | None  # the sum over the features
    features: dict[str, CardFeature]


class ModelTerrain(Part):
    """Partial dependence: the mean over these loans, with two features forced to each cell.

    It describes other borrowers than a cell's own, so it is never compared with actual rates.
    """

    x: str
    y: str
    x_cells: list[Cell]
    y_cells: list[Cell]
    # What each cell was forced to. Empty for a points table, where any value of a bin would do.
    x_values: list[float | str | None] = []
    y_values: list[float | str | None] = []
    loans: Count
    pd: Grid | None  # None for a table with no scale
    points: Grid | None  # None for an estimator with no scale
