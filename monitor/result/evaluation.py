"""The whole result of one month."""

from typing import Any

from monitor.result.calibration import CalibrationTests
from monitor.result.checks import Area, Breach, Check, Light, Status, Summary, TrendPoint
from monitor.result.cuts import Challenge, Grouping, Migration, Segmentation
from monitor.result.decisions import Decisions
from monitor.result.early import EarlyWarning
from monitor.result.part import Part
from monitor.result.performance import Performance
from monitor.result.record import BaselineFacts, Data, ModelFacts, Record
from monitor.result.ridges import Followed, Ridge, RidgeSearch
from monitor.result.scorecard import ModelTerrain, ScorecardReview
from monitor.result.stability import Stability
from monitor.result.terrain import Terrain


class Evaluation(Part):
    model: str
    month: str
    version: int | None = None  # None when not stored
    status: Status
    lights: dict[Area, Light]  # the worst in each area that has a check
    checks: list[Check]
    breaches: list[Breach]  # with no earlier runs, every breach is new
    notes: list[str]  # caveats that a reader must see
    stability: Stability | None  # None when left out by `only`
    performance: Performance | None  # None when no cohort has matured
    calibration_tests: CalibrationTests | None = None  # these seven are empty without their inputs
    decisions: Decisions | None = None
    early_warning: EarlyWarning | None = None
    migration: Migration | None = None
    segments: list[Segmentation] = []
    groups: list[Grouping] = []
    challenger: Challenge | None = None
    terrains: list[Terrain]
    scorecard: ScorecardReview | None = None  # None with no points table
    model_terrains: list[ModelTerrain] = []
    ridges: list[Ridge] = []  # the largest excess loss first
    ridge_search: RidgeSearch | None = None  # None when left out by `only`, or with no features
    followed_ridges: list[Followed] = []  # what the next run needs to know
    trend: list[TrendPoint] = []  # earlier months, oldest first; empty when not stored
    data: Data
    about: ModelFacts
    baseline: BaselineFacts
    code_version: str
    record: Record | None = None  # None when not stored

    def to_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json")

    @property
    def point(self) -> TrendPoint:
        stability, performance = self.stability, self.performance
        return TrendPoint(
            month=self.month,
            version=self.version,
            status=self.status,
            lights=self.lights,
            loans=stability.loans if stability else None,
            score_psi=stability.score.psi if stability else None,
            ks_distance=stability.score.ks_distance if stability else None,
            auc=performance.auc if performance else None,
            ks=performance.ks if performance else None,
            calibration=performance.calibration if performance else None,
        )

    @property
    def summary(self) -> Summary:
        return Summary(
            point=self.point,
            checks=self.checks,
            breaches=self.breaches,
            ridges=self.followed_ridges,
        )
