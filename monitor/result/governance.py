"""What people had decided about a model when a run was made."""

from datetime import date, datetime
from typing import Literal

from monitor.result.checks import Level, Light, TrendPoint
from monitor.result.part import Part

ChangeKind = Literal["model_file", "baseline"]
Severity = Literal["low", "medium", "high"]


class Change(Part):
    """A model file or baseline that took the place of an earlier one."""

    kind: ChangeKind
    version: int
    reason: str
    made_at: datetime
    proposed_by: str
    approved_by: str | None  # None when it took effect with no second person
    automatic: bool = False  # the same baseline, once its outcomes had come in
    settings: list[str] = []  # of a model file, such as `thresholds.score_psi.red: 0.25 → 0.5`


class MovedLight(Part):
    name: str
    subject: str | None
    before: Light | None  # None when the check was not made
    after: Light | None


class Comparison(Part):
    """The same month, evaluated under another model file or baseline."""

    model_version: int
    baseline_version: int
    point: TrendPoint | None
    moved: list[MovedLight] = []
    obstacle: str | None = None  # why there is no point


class Acceptance(Part):
    name: str
    subject: str | None
    since: str
    level: Level
    until: date
    accepted_by: str
    comment: str


class OpenFinding(Part):
    number: int
    title: str
    owner: str
    severity: Severity
    original_due: date
    due: date
    overdue: bool


class Governance(Part):
    changes: list[Change] = []
    before_changes: Comparison | None = None  # None when no change bears on the figures
    original_launch: Comparison | None = None  # None while that is still the baseline
    accepted: list[Acceptance] = []
    findings: list[OpenFinding] = []

    def acceptance(self, name: str, subject: str | None) -> Acceptance | None:
        return next((a for a in self.accepted if (a.name, a.subject) == (name, subject)), None)
