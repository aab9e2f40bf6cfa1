"""Each feature of the points table against launch: its shift in points, its IV and its WOE."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import ndtri

from monitor.analysis import deployment, points, woe
from monitor.analysis.counts import Size
from monitor.analysis.launch import Launch
from monitor.analysis.loans import Batch, Floats, Loans
from monitor.analysis.matured import Matured
from monitor.result.checks import Check
from monitor.result.scorecard import CardBin, CardFeature, ScorecardReview

REVERSAL_ALPHA = 0.05  # over all the table's bins
LAUNCH_Z = 1.645  # under this, a bin had no side at launch to change from


@dataclass(frozen=True)
class _Evidence:
    woe: Floats  # NaN for an empty bin
    z: Floats
    iv: float


def review(
    launch: Launch, month: Loans, cohorts: Loans
) -> tuple[ScorecardReview | None, list[Check]]:
    spec, features = launch.spec, points.of_model(launch.spec)
    if spec.points_table is None:
        return None, []
    if not month.keys >= {feature.key for feature in features}:
        return None, deployment.checks(spec, None)
    scoring = deployment.scoring(spec.points_table.card, points.scored(spec, month))
    # With many outcomes unknown, the known ones are a biased part.
    now = Matured.count(cohorts, launch.score_bins)
    covered = now if now.is_covered(launch.matured.bad_rate) else None
    limit = -float(ndtri(REVERSAL_ALPHA / max(sum(len(f.bins) for f in features), 1)))
    found = {}
    for feature in (f for f in features if f.key in launch.loans.keys):
        before, evidence = launch.once(("card", feature.key), partial(_at_launch, launch, feature))
        later = _evidence(feature, cohorts, covered)
        found[feature.name] = _compare(
            feature, before, _loans(feature, month), evidence, later, limit
        )
    shifts = [feature.shift for feature in found.values() if feature.shift is not None]
    return ScorecardReview(
        higher_is_safer=spec.scale is None or spec.scale.higher_is == "safer",
        scoring=scoring,
        shift=sum(shifts) if len(shifts) == len(features) else None,
        features=found,
    ), deployment.checks(spec, scoring)


def _at_launch(launch: Launch, feature: points.Feature) -> tuple[Floats, _Evidence | None]:
    return _loans(feature, launch.loans), _evidence(feature, launch.matured_loans, launch.matured)


def _loans(feature: points.Feature, loans: Loans) -> Floats:
    parts = loans.map(lambda b: np.bincount(feature.codes(b), b.weight, len(feature.bins)))
    return np.asarray(np.sum(list(parts), axis=0), np.float64)


def _evidence(feature: points.Feature, loans: Loans, matured: Matured | None) -> _Evidence | None:
    if matured is None or not matured.can_rank or feature.key not in loans.keys:
        return None

    def count(batch: Batch) -> Floats:
        codes, amounts = (
            feature.codes(batch),
            [batch.weighted(batch.good), batch.weighted(batch.bad)],
        )
        amounts.append(np.square(amounts[0] + amounts[1]))
        return np.array([np.bincount(codes, amount, len(feature.bins)) for amount in amounts])

    goods, bads, squares = np.sum(list(loans.map(count)), axis=0)
    half = matured.size.lightest / 2
    weights = np.where(goods + bads > 0, woe.weights_of_evidence(goods, bads, half), np.nan)
    z = _z(goods, bads, squares, matured.size)
    return _Evidence(weights, z, woe.information_value(goods, bads, half))


def _z(goods: Floats, bads: Floats, squares: Floats, size: Size) -> Floats:
    """How far each bin's bad rate is from the book's. The arcsine holds at small counts."""
    loans = np.maximum(goods + bads, 1e-100)
    trials = np.square(loans) / np.maximum(squares, 1e-100) * size.independence
    angles = np.arcsin(np.sqrt((bads / loans * trials + 3 / 8) / (trials + 3 / 4)))
    return np.asarray(2 * np.sqrt(trials) * (angles - np.arcsin(np.sqrt(bads.sum() / loans.sum()))))


def _compare(
    feature: points.Feature,
    launch: Floats,
    month: Floats,
    before: _Evidence | None,
    now: _Evidence | None,
    limit: float,
) -> CardFeature:
    nothing = np.full(len(launch), np.nan)
    launch_woe, now_woe = (side.woe if side else nothing for side in (before, now))
    flipped = np.zeros(len(launch), bool)
    if before and now:
        flipped = (np.abs(before.z) > LAUNCH_Z) & (-np.sign(before.z) * now.z > limit)
        flipped &= launch_woe * now_woe < 0
    start, end = (woe.mean_points(loans, feature.points) for loans in (launch, month))
    bins = [
        CardBin(
            label=cell.label,
            points=_known(feature.points[code]),
            launch_share=launch[code] / launch.sum(),
            share=month[code] / month.sum() if month.any() else None,
            launch_woe=_known(launch_woe[code]),
            woe=_known(now_woe[code]),
            reversed=bool(flipped[code]),
        )
        for code, cell in enumerate(feature.cells)
        if launch[code] or month[code] or not np.isnan(now_woe[code])
    ]
    return CardFeature(
        shift=None if start is None or end is None else end - start,
        launch_iv=before.iv if before else None,
        iv=now.iv if now else None,
        bins=bins,
    )


def _known(value: float) -> float | None:
    return None if np.isnan(value) else float(value)
