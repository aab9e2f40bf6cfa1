"""The card of each region: its rule, its figures, its cost, and this month's lending in it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from monitor.analysis import profile
from monitor.analysis.launch import Launch
from monitor.analysis.loans import Batch, Floats, Loans
from monitor.analysis.ridges import neighbours, rules
from monitor.analysis.ridges.outline import outline
from monitor.analysis.ridges.regions import Region, inside, key_of, recorded
from monitor.analysis.ridges.sample import Sample, exposures
from monitor.language import _
from monitor.result.ridges import Card, Control, Figures, Lending, Measured, Rule

_NOTHING = Figures(
    loans=0,
    bads=0,
    expected_bads=0,
    expected_at_level=0,
    bad_rate=None,
    bad_rate_interval=None,
    predicted_rate=None,
)


@dataclass(frozen=True)
class Subject:
    name: str
    region: Region
    why: str
    last: Measured | None = None  # shown if this run's cohorts cannot be judged


@dataclass(frozen=True)
class Desk:
    """All that cards are made from."""

    launch: Launch
    month: Loans
    before: Sample | None  # launch's outcomes, if it has them
    now: Sample | None  # the cohorts, if they can be judged
    cohorts: list[str]
    draws: bool

    def cards(self, subjects: Sequence[Subject]) -> list[Card]:
        places = list(dict.fromkeys(subject.region for subject in subjects))
        around = {region: neighbours.surroundings(self.launch, region) for region in places}
        traits = {}
        for sample in filter(None, (self.before, self.now)):
            sample.count([(region, None) for region in places if recorded(region, sample.loans)])
        if self.now:
            judged = [region for region in places if recorded(region, self.now.loans)]
            self.now.count([(around[region], region) for region in judged])
            traits = neighbours.traits(self.now, judged)
        written, lending = self._rules(places), self._lending(places)
        return [
            Card(
                name=subject.name,
                why=subject.why,
                **dict(written[subject.region]),
                **self._figures(subject),
                **self._setting(subject.region, around[subject.region]),
                lending=lending.get(subject.region),
                traits=traits.get(subject.region, []),
            )
            for subject in subjects
        ]

    def _figures(self, subject: Subject) -> dict[str, Any]:
        region, launch = subject.region, None
        if self.before and recorded(region, self.before.loans):
            launch = self.before.measured(region, self.launch.months)
        if self.now and recorded(region, self.now.loans):
            source, seen = "cohorts", self.now.measured(region, self.cohorts)
        elif subject.last:
            source, seen = "earlier", subject.last
        elif launch:
            source, seen = "launch", launch
        else:
            empty = Measured(cohorts=[], figures=_NOTHING, mean_exposure=None, back_test=None)
            source, seen = "nothing", empty
        excess = seen.figures.bads - seen.figures.expected_bads
        lost = self.launch.spec.ridges.loss_given_default or 1.0
        return {
            **dict(seen.figures),
            "measured_on": source,
            "cohorts": seen.cohorts,
            "excess_bads": excess,
            "excess_loss": seen.mean_exposure and excess * seen.mean_exposure * lost,
            "mean_exposure": seen.mean_exposure,
            "back_test": seen.back_test,
            "launch": launch and launch.figures,
        }

    def _setting(self, region: Region, around: Region) -> dict[str, Any]:
        if not self.now or not recorded(region, self.now.loans):
            return {}
        words = _("All other loans")
        if around:
            words = _("Other loans where {region}").format(region=rules.words(around))
        figures = self.now.tally(around, region).figures
        return {
            "control": Control(words=words, **dict(figures)) if figures.loans else None,
            "outline": outline(self.launch, self.now.loans, region) if self.draws else None,
        }

    def _rules(self, places: Sequence[Region]) -> dict[Region, Rule]:
        keys = {key_of(c) for region in places for c in region if c.categories}
        current = [self.month, *([self.now.loans] if self.now else [])]
        seen = {key: spellings_seen(self.launch, current, key) for key in keys}
        return {region: rules.rule(region, seen) for region in places}

    def _lending(self, places: Sequence[Region]) -> dict[Region, Lending]:
        places = [region for region in places if recorded(region, self.month)]
        if not places:
            return {}
        whole, *counts = _lent(self.month, [(), *places]).tolist()
        return {
            region: Lending(
                loans=loans,
                share=loans / whole[0],
                launch_share=self._launch_share(region),
                exposure=exposure if "exposure" in self.month.keys else None,
            )
            for region, (loans, exposure) in zip(places, counts, strict=True)
            if whole[0]
        }

    def _launch_share(self, region: Region) -> float | None:
        launch = self.launch
        if not recorded(region, launch.loans):
            return None
        loans = launch.once(("lent", region), lambda: float(_lent(launch.loans, [region])[0, 0]))
        return loans / launch.size.weight


def spellings_seen(launch: Launch, current: Sequence[Loans], key: str) -> set[str]:
    seen = {
        text for loans in current if key in loans.keys for text in profile.spellings(loans, key)
    }
    if key in launch.loans.keys:
        seen.update(launch.once(("spellings", key), lambda: profile.spellings(launch.loans, key)))
    return seen


def _lent(loans: Loans, places: Sequence[Region]) -> Floats:
    return np.asarray(sum(loans.map(partial(_lent_in, places=places))))


def _lent_in(batch: Batch, places: Sequence[Region]) -> Floats:
    exposure = np.nan_to_num(exposures(batch))
    masks = (inside(batch, region) for region in places)
    return np.array([[batch.weighted(m).sum(), batch.weighted(m, exposure).sum()] for m in masks])
