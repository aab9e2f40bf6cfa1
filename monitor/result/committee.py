"""One month across all models, as the committee's PDF tells it."""

from datetime import date, datetime
from typing import Literal

from monitor.result.checks import Breach, Check, Status, TrendPoint
from monitor.result.governance import Acceptance, OpenFinding
from monitor.result.part import Part


class OpenBreach(Part):
    breach: Breach
    check: Check | None  # None when it was not made this month
    acceptance: Acceptance | None


class Reported(Part):
    """The newest version of a model's month."""

    point: TrendPoint
    verdict: str
    breaches: list[OpenBreach]  # worst first
    partial: bool  # made before its month was over
    sign_off: Literal["unsigned", "prepared", "approved"]
    opinion: Literal["keep", "conditions", "recalibrate", "rebuild"] | None  # the last signer's
    report_sha256: str


class Entry(Part):
    model: str
    title: str
    owner: str | None
    tier: str | None
    due_day: date | None  # None when the month was not due
    trend: dict[str, Status | None]  # by month, oldest first; None for a month with no result
    reported: Reported | None
    findings: list[OpenFinding]


class Committee(Part):
    month: str
    language: str
    created_at: datetime
    code_version: str
    chain_head: str  # `number:hash` of the newest event
    entries: list[Entry]
