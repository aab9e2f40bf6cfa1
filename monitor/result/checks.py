"""Lights, and how they stand over time."""

from typing import Literal

from monitor.result.part import Count, Part
from monitor.result.ridges import Followed

Status = Literal["green", "amber", "red", "insufficient"]
Light = Literal["green", "amber", "red", "insufficient", "not_due"]
Level = Literal["amber", "red"]
Area = Literal["data", "stability", "ranking", "calibration", "early", "segments", "ridges"]


class Check(Part):
    name: str
    subject: str | None = None  # the feature, for a check that is made once for each
    area: Area
    value: float | None = None
    status: Light
    why: str
    p_value: float | None = None  # against no change, before correcting for the number of checks
    amber: float | None = None
    red: float | None = None


class Breach(Part):
    """A check that went amber or red, until it has been green for two months running."""

    name: str
    subject: str | None
    state: Literal["new", "continuing", "cleared"]
    since: str
    level: Level  # the worst that it has been
    worsened: bool = False  # red this month, for the first time
    green_months: int = 0


class TrendPoint(Part):
    """The headline figures of one month's run."""

    month: str
    version: int | None
    status: Status
    lights: dict[Area, Light]
    loans: Count | None
    score_psi: float | None
    ks_distance: float | None
    auc: float | None
    ks: float | None
    calibration: float | None


class Summary(Part):
    """The small part of a result that later runs and lists of runs read."""

    point: TrendPoint
    checks: list[Check]
    breaches: list[Breach]
    ridges: list[Followed] = []
