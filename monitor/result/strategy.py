"""Strategy tables: what a lender could do in each zone of two features."""

from typing import Literal

from monitor.result.part import Part
from monitor.result.ridges import Figures, Rule

Review = Literal["ridge", "thin", "over_target"]


class CutOff(Part):
    """Approving scores this safe, or safer, meets the target."""

    score: float | None  # None if every score seen so far can be approved
    approved: float  # share of the zone's loans
    bad_rate: float  # smoothed, of those approved


class Zone(Figures):
    rule: Rule
    smoothed_rate: float | None  # None with no loans
    tier: str | None  # A is the safest; None with too few loans
    cut_off: CutOff | None  # None with too few loans, or if no score meets the target
    review: list[Review]  # why to send it for manual review; empty if there is no need
    ridges: list[str]  # the names of those that hold half of its loans or more
    harsh: bool  # safer than the model says, beyond chance


class Tier(Part):
    name: str
    up_to: float  # smoothed bad rate


class Strategy(Part):
    x: str
    y: str
    x_labels: list[str]
    y_labels: list[str]
    zones: list[list[Zone]]  # [y][x]
    tiers: list[Tier]
    bad_rate: float  # of all the loans
    target_bad_rate: float
    score_column: str
    higher_is_safer: bool
