"""Holds delivered scores against the points table, to catch a bad deployment."""

from functools import partial

import numpy as np

from monitor.analysis import points, scale
from monitor.analysis.lights import untested
from monitor.analysis.loans import Batch, Floats, Loans, Mask
from monitor.language import _
from monitor.result.checks import Check, Light
from monitor.result.scorecard import Scoring, Suspect
from monitor.spec import Spec
from monitor.spec.points import Card
from monitor.spec.scorecard import UNNAMED_SCORE, fillable

NAME = "score_mismatch"
USUAL_SPAN = 100  # a table that spans fewer points than this is not rounded as coarsely
MIN_SUSPICION = 0.3  # the correlation between being in a bin and differing
_HAIR = 1e-6


def scoring(card: Card, loans: Loans) -> Scoring:
    features = points.features(card)
    parts = list(loans.map(partial(_count, card=card, features=features)))
    sums, *by_bin = (np.sum(counts, axis=0) for counts in zip(*parts, strict=True))
    delivered, from_table, unscored, compared, mismatched, difference = sums.tolist()
    return Scoring(
        delivered=delivered,
        from_table=from_table,
        unscored=unscored,
        compared=compared,
        mismatched=mismatched,
        mean_difference=difference / mismatched if mismatched else None,
        suspect=_suspect(features, by_bin) if 0 < mismatched < compared else None,
    )


def _count(batch: Batch, card: Card, features: list[points.Feature]) -> list[Floats]:
    spec, codes = batch.spec, [feature.codes(batch) for feature in features]
    # The table's sum, and the least and the most that it is with each bin's points made whole.
    sums = np.repeat(_roundings(np.array([card.base])), len(batch), axis=1)
    for feature, code in zip(features, codes, strict=True):
        sums += _roundings(feature.points).take(code, axis=1)
    delivered, compared = batch.scored, np.zeros(len(batch), bool)
    differs, difference = compared, np.zeros(len(batch))
    if keys := fillable(spec):
        delivered = batch.table[points.DELIVERED].to_numpy().astype(bool)
        compared = delivered & ~np.isnan(sums[0])
        given = batch.numbers(keys[0])
        low = high = given
        if keys[0] == "pd" and spec.scale and (line := spec.scale.line):
            reach = _half_of_last_digit(given)
            given, low, high = (
                scale.to_points((given + step).clip(1e-15, 1 - 1e-15), line)
                for step in (0, reach, -reach)
            )
        differs, difference = compared & ~_agrees(spec, features, low, high, sums), given - sums[0]
    masks = delivered, ~delivered & batch.scored, ~delivered & ~batch.scored, compared, differs
    amounts = [*map(batch.weighted, masks), batch.weighted(differs, difference)]
    by_bin = [
        np.array([np.bincount(code, amount, len(feature.bins)) for amount in amounts[3:5]])
        for feature, code in zip(features, codes, strict=True)
    ]
    return [np.array([amount.sum() for amount in amounts]), *by_bin]


def _roundings(values: Floats) -> Floats:
    return np.array([values, np.ceil(values - 0.5), np.floor(values + 0.5)])


def _half_of_last_digit(pds: Floats) -> Floats:
    reach = np.full(len(pds), 5e-8)
    for places in range(6, 1, -1):
        reach[np.abs(pds.round(places) - pds) < 1e-12] = 0.5 * 10.0**-places
    return reach


def _agrees(
    spec: Spec, features: list[points.Feature], low: Floats, high: Floats, sums: Floats
) -> Mask:
    """Whether a score that lies from `low` to `high` is the table's, as systems round it."""
    exact, least, most = sums
    apart = np.maximum(low - exact, exact - high)
    if spec.scorecard and spec.scorecard.tolerance is not None:
        return np.asarray(apart <= spec.scorecard.tolerance + _HAIR)
    span = sum(np.nanmax(feature.points) - np.nanmin(feature.points) for feature in features)
    to_a_decimal = 0.05 * (len(features) + 1) * min(span / USUAL_SPAN, 1)
    first, last = np.ceil(low - _HAIR), np.floor(high + _HAIR)  # the whole scores that it may be
    sum_made_whole = (first <= np.ceil(exact - _HAIR)) & (last >= np.floor(exact + _HAIR))
    bins_made_whole = (first <= most) & (last >= least)
    whole = (first <= last) & (sum_made_whole | bins_made_whole)
    return np.asarray(whole | (apart <= to_a_decimal + _HAIR))


def _suspect(features: list[points.Feature], by_bin: list[Floats]) -> Suspect | None:
    found, best = None, MIN_SUSPICION
    for feature, (loans, differing) in zip(features, by_bin, strict=True):
        shares, rate = loans / loans.sum(), differing.sum() / loans.sum()
        spread = np.sqrt(np.maximum(shares * (1 - shares) * rate * (1 - rate), 1e-30))
        correlation = (differing / loans.sum() - shares * rate) / spread * (shares < 1)
        if correlation[code := int(correlation.argmax())] > best:
            best, label = correlation[code], feature.cells[code].label
            found = Suspect(
                feature=feature.name, bin=label, loans=loans[code], mismatched=differing[code]
            )
    return found


def checks(spec: Spec, found: Scoring | None) -> list[Check]:
    """`found` is None if the loans lack a feature. A difference is no accident, so has no test."""
    if not spec.scorecard or not fillable(spec) or spec.columns.score == UNNAMED_SCORE:
        return []
    if found is None:
        why = _("A feature of the points table was not recorded; load these loans again.")
        return [untested(NAME, "data", "insufficient", why)]
    if not found.delivered:
        why = _("No loan came with a score of its own to hold against the points table.")
        return [untested(NAME, "data", "not_due", why)]
    limits = spec.scorecard.mismatch
    share = found.mismatched / found.delivered
    unchecked = 1 - found.compared / found.delivered
    why = _("{count:,.0f} of {total:,.0f} delivered scores differ from the points table.")
    light: Light = "green"
    if share > limits.amber:
        light = "red" if share > limits.red else "amber"
        why = _(
            "{count:,.0f} of {total:,.0f} delivered scores differ from the points table by more "
            "than rounding; check what is deployed."
        )
    elif unchecked > limits.red:
        light = "insufficient"
        why = _(
            "{unchecked:.1%} of the delivered scores cannot be checked, because the points table "
            "has no points for one of the loan's values; add missing and other rows to it."
        )
    elif not found.mismatched:
        why = _("All {compared:,.0f} scores that were checked agree with the points table.")
    why = why.format(
        count=found.mismatched, total=found.delivered, compared=found.compared, unchecked=unchecked
    )
    lines = limits.model_dump()
    return [Check(name=NAME, area="data", value=share, status=light, why=why, **lines)]
