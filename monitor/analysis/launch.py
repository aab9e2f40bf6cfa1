"""The baseline: the loans that every month is held against, and what is frozen about them."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, TypeVar, cast

import numpy as np

from monitor import rows
from monitor.analysis import points, profile, ranking
from monitor.analysis.bins import NumericBins
from monitor.analysis.counts import Distribution, Size
from monitor.analysis.loans import Batch, Label, Loans, LocalLoans
from monitor.analysis.matured import Matured
from monitor.analysis.profile import NumericProfile, Profile
from monitor.errors import InputError
from monitor.result.record import BaselineFacts, SampleKind
from monitor.spec import Spec

T = TypeVar("T")


@dataclass
class Launch:
    """Each figure is counted when first needed, and kept for the months that follow."""

    spec: Spec
    loans: Loans
    sample: SampleKind = "unknown"
    profiles: dict[str, Profile] = field(default_factory=dict)  # those frozen so far, by field
    _kept: dict[Hashable, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.loans = points.scored(self.spec, self.loans)
        if self.profiles and points.gave_scores(self.spec, self.loans):
            # They follow the table, which may have been edited since their bins were frozen.
            self.profiles = {k: p for k, p in self.profiles.items() if k != self.spec.score_key}

    def once(self, name: Hashable, count: Callable[[], T]) -> T:
        """Keep something that another part of the analysis counts on these loans."""
        if name not in self._kept:
            self._kept[name] = count()
        return cast(T, self._kept[name])

    def profile(self, key: str) -> Profile:
        """On the points table's bins, if it has any for this field."""
        frozen = self._frozen(key)
        own = self.once("table", lambda: {f.key: f for f in points.of_model(self.spec)}).get(key)
        if own is None:
            return frozen
        return self.once(("own bins", key), lambda: points.on_own_bins(own, frozen, self.loans))

    def _frozen(self, key: str) -> Profile:
        frozen = self.profiles.get(key)
        special = self.spec.features.special.get(key.partition(":")[2], ())
        if frozen is None or (
            isinstance(frozen, NumericProfile) and frozen.bins.special != special
        ):
            if key.startswith("text:"):
                frozen = profile.category_profile(profile.spellings(self.loans, key))
            else:
                is_score = key == self.spec.score_key
                values = self.scores if is_score else profile.distribution(self.loans, key)
                frozen = profile.numeric_profile(values, self.size, special, percent=key == "pd")
            self.profiles[key] = frozen
        return frozen

    def freeze(self) -> dict[str, Profile]:
        features = self.spec.features
        keys = [self.spec.score_key, *map(features.key, features.names)]
        return {key: self._frozen(key) for key in keys if key in self.loans.keys}

    @cached_property
    def size(self) -> Size:
        return Size.merge(self.loans.map(Size.of))

    @cached_property
    def months(self) -> list[str]:
        return sorted(set().union(*self.loans.map(_months)))

    @cached_property
    def scores(self) -> Distribution:
        return profile.distribution(self.loans, self.spec.score_key)

    @property
    def score_bins(self) -> NumericBins:
        return cast(NumericBins, self.profile(self.spec.score_key).bins)

    @cached_property
    def _counted(self) -> Matured:
        return Matured.count(self.loans, self.score_bins)

    @cached_property
    def outcomes(self) -> Literal["complete", "open", "incomplete", "none"]:
        if self.spec.outcome is None:
            return "none"
        if self._counted.is_covered(None):
            return "complete"
        dated = self.spec.outcome.window_months and self.months
        return "open" if dated and any(self.loans.map(_awaits_outcomes)) else "incomplete"

    @cached_property
    def matured_loans(self) -> Loans:
        """No loans until nearly all outcomes are in: those that come early are a biased part."""
        complete = self.outcomes == "complete"
        return self.loans if complete else LocalLoans(self.spec, (), self.loans.keys)

    @cached_property
    def matured(self) -> Matured:
        if self.outcomes == "complete":
            return self._counted
        return Matured.count(self.matured_loans, self.score_bins)

    @property
    def facts(self) -> BaselineFacts:
        return BaselineFacts(
            loans=self.size.weight, months=self.months, sample=self.sample, outcomes=self.outcomes
        )

    def refuse_if_unfit(self, name: str) -> None:
        spec = self.spec
        if not self.scores.total:
            raise InputError(f"{name}: a baseline needs scored loans, and this has none.")
        if spec.outcome and self.matured.can_rank and ranking.runs_backwards(self.matured.auc):
            other = "riskier" if spec.higher_is_safer else "safer"
            cure = (
                f'Set higher_is = "{other}" under [scale]'
                if spec.score_key == "score"
                else "Check that columns.pd is the chance of default, not of repayment"
            )
            raise InputError(
                f"{name}: the AUC is {self.matured.auc.value:.3f}, so the score runs the other "
                f"way. {cure}, or check which statuses [outcome] calls bad."
            )


def _awaits_outcomes(batch: Batch) -> bool:
    unknown = batch.labelled(Label.UNKNOWN)
    return bool(unknown.any() and not batch.table["overdue"].to_numpy()[unknown].all())


def _months(batch: Batch) -> set[str]:
    dates = batch.table["date"].unique().drop_null()
    return set(np.datetime_as_string(rows.months(dates)).tolist())
