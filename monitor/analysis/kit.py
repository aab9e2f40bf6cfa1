"""The parts that a validator adds to stability and performance, put together for one month."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from monitor.analysis import calibration, challenger, decisions, early, groups, segments
from monitor.analysis.bins import number_text
from monitor.analysis.launch import Launch
from monitor.analysis.lights import Finding
from monitor.analysis.loans import Loans
from monitor.analysis.matured import Matured
from monitor.analysis.migration import migration
from monitor.language import _
from monitor.result.checks import Check, Summary
from monitor.result.early import EarlyWarning
from monitor.spec import text_key

PARTS = ("decisions", "early", "migration", "segments", "challenger")


@dataclass(frozen=True)
class Kit:
    """Each thing is counted when it is first needed. Findings join the whole book's families."""

    launch: Launch
    month: str
    loans: Loans
    cohorts: list[str]
    matured: Loans
    recent: Loans | None
    parts: Collection[str]

    @cached_property
    def now(self) -> Matured | None:
        due = self.launch.spec.outcome and self.cohorts
        return Matured.count(self.matured, self.launch.score_bins) if due else None

    @cached_property
    def cut_alike(self) -> decisions.CutAlike | None:
        if self.launch.spec.decisions.cut_off is None or not self.now:
            return None
        return decisions.cut_alike(self.launch, self.matured, self.now, self.cohorts)

    @cached_property
    def _segments(self) -> segments.Draft:
        if "segments" not in self.parts:
            return segments.Draft([], [], [])
        cut_off = self.cut_alike.cut_off if self.cut_alike else None
        return segments.draft(self.launch, self.loans, self.cohorts, self.matured, cut_off)

    @cached_property
    def _early(self) -> tuple[EarlyWarning | None, list[Finding | Check]]:
        if "early" not in self.parts or self.recent is None:
            return None, []
        return early.early_warning(self.launch, self.month, self.loans, self.recent)

    @property
    def stability_findings(self) -> list[Finding | Check]:
        return self._segments.stability

    @property
    def performance_findings(self) -> list[Finding | Check]:
        return self._segments.performance

    @property
    def early_findings(self) -> list[Finding | Check]:
        return self._early[1]

    @property
    def notes(self) -> list[str]:
        notes, spec = [], self.launch.spec
        if "ranking" in self.parts and self.cut_alike:
            note = _(
                "Falls in KS and Gini are judged with launch and now both cut at {cut_off}, since "
                "a stricter cut-off lowers them by itself."
            )
            notes.append(note.format(cut_off=number_text(self.cut_alike.cut_off)))
        if spec.decisions.column and text_key(spec.decisions.column) not in self.launch.loans.keys:
            notes.append(
                _(
                    "The baseline has no decisions. If it holds booked loans only, applicants will "
                    "differ from it even when nothing has changed."
                )
            )
        return notes

    def results(
        self, checks: list[Check], previous: Summary | None
    ) -> tuple[dict[str, Any], list[Check]]:
        """Fields of the `Evaluation`, and the checks for it to list, once all are judged."""
        launch, month, parts, spec = self.launch, self.month, self.parts, self.launch.spec
        found: dict[str, Any] = {"early_warning": self._early[0]}
        found["segments"], checks = segments.settle(self._segments, checks, previous)
        if "segments" in parts:
            found["groups"] = [
                groups.grouping(launch, column, month, self.loans, self.matured)
                for column in spec.segments.groups
            ]
        if "decisions" in parts:
            found["decisions"] = decisions.decisions(
                launch, month, self.loans, self.cohorts, self.now, self.cut_alike
            )
        if "migration" in parts and self.recent is not None:
            found["migration"] = migration(launch, month, self.loans, self.recent)
        if "calibration" in parts and (now := self._covered):
            found["calibration_tests"] = calibration.tests(launch, self.matured, now)
        if "challenger" in parts and self._covered:
            cut_off = spec.decisions.cut_off_in(month)
            found["challenger"] = challenger.challenge(spec, self.matured, cut_off)
        return found, checks

    @property
    def _covered(self) -> Matured | None:
        """None while the outcomes that are in may be a biased part."""
        return self.now if self.now and self.now.is_covered(self.launch.matured.bad_rate) else None
