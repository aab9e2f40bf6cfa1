"""Strategy tables over two features: risk tiers, score cut-offs and zones for manual review."""

import string
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np
from scipy.special import expit, logit, ndtri

from monitor.analysis.bins import NumericBins
from monitor.analysis.launch import Launch
from monitor.analysis.loans import Batch, Floats, Loans, Mask
from monitor.analysis.matured import Matured
from monitor.analysis.profile import MIN_CELL_LOANS
from monitor.analysis.ridges import axes, expectation, regions, rules, search, tables
from monitor.analysis.ridges.axes import Axis
from monitor.analysis.ridges.cards import spellings_seen
from monitor.analysis.ridges.evidence import (
    EXPECTED,
    LOANS,
    MIN_EXCESS,
    TINY,
    Trials,
    rows_of,
)
from monitor.analysis.ridges.expectation import Expectation, Spread
from monitor.analysis.ridges.sample import Sample, figures_of
from monitor.errors import InputError
from monitor.language import speaking
from monitor.result.ridges import Condition, Ridge
from monitor.result.strategy import CutOff, Review, Strategy, Tier, Zone

LOANS_A_ZONE = 200  # on average
MAX_STEPS = 10
TIER_MULTIPLES = (0.5, 0.8, 1.25, 2.0)  # of the book's bad rate
ZONES_ALPHA = 0.05  # the chance that any zone stands out in error


def strategy(
    launch: Launch,
    loans: Loans,
    x: str,
    y: str,
    *,
    target_bad_rate: float | None = None,
    tier_limits: Sequence[float] | None = None,
    ridges: Sequence[Ridge] = (),
) -> Strategy:
    """The tables for matured `loans`. The target is by default their own bad rate.

    `tier_limits` are the rising bad rates at which one tier ends and the next begins.
    """
    _refuse_bad_request(launch, loans, (x, y), target_bad_rate, tier_limits)
    sample = _sample(launch, loans)
    bad_rate = sample.whole.figures.bad_rate or 0.0
    target = bad_rate if target_bad_rate is None else target_bad_rate
    limits = tier_limits or sorted({float(f"{bad_rate * m:.2g}") for m in TIER_MULTIPLES})
    tiers = [
        Tier(name=name, up_to=limit)
        for name, limit in zip(
            string.ascii_uppercase, [*(r for r in limits if r < 1), 1], strict=False
        )
    ]
    with speaking(launch.spec.language):
        return _tables(launch, sample, (x, y), target, tiers, ridges)


def _refuse_bad_request(
    launch: Launch,
    loans: Loans,
    pair: tuple[str, str],
    target: float | None,
    limits: Sequence[float] | None,
) -> None:
    axes.refuse_bad_pair(launch, *pair)
    for name in pair:
        if launch.spec.features.key(name) not in loans.keys:
            raise InputError(f"{name!r} was not recorded for these loans.")
    if target is not None and not 0 < target < 1:
        raise InputError("The target bad rate is a fraction between 0 and 1: write 0.05 for 5%.")
    if limits and (len(limits) > 25 or not all(a < b for a, b in pairwise([0, *limits, 1]))):
        raise InputError("Give up to 25 tier limits as rising fractions, such as 0.02 0.05 0.1.")


def _sample(launch: Launch, loans: Loans) -> Sample:
    if launch.spec.outcome is None:
        raise InputError("Strategy tables need outcomes. Add [outcome] to the model file.")
    if not Matured.count(loans, launch.score_bins).is_covered(launch.matured.bad_rate):
        raise InputError(
            "Strategy tables need matured loans whose outcomes are nearly all known. "
            "Choose another month, or load the outcomes."
        )
    model = expectation.of_model(launch)
    if model is None:
        raise InputError("With no PD, strategy tables need a baseline that has outcomes.")
    plain = model.levelled(loans)
    return Sample(loans, plain, plain, {}, [])


def _tables(
    launch: Launch,
    sample: Sample,
    pair: tuple[str, str],
    target: float,
    tiers: list[Tier],
    ridges: Sequence[Ridge],
) -> Strategy:
    spec, loans = launch.spec, sample.loans
    along = _grid(launch, pair, sample.whole.size.effective / LOANS_A_ZONE)
    table = tables.count(loans, sample.plain, along, [pair])[pair]
    x_steps, y_steps = (
        _steps(loans, axis, rows_of(table).sum(1 - index))
        for index, axis in enumerate(along.values())
    )
    unshifted = replace(sample.plain, level=0.0)
    model_bads = tables.count(loans, unshifted, along, [pair])[pair][EXPECTED]
    trials = Trials.of(table, sample.whole.independence)
    smoothed = table[LOANS] * _smoothed_rates(trials)
    harsh = _too_harsh(trials, model_bads / np.maximum(table[LOANS], TINY))
    scores = _score_steps(launch)
    by_score = sum(loans.map(partial(_by_score, along=along, scores=scores, model=sample.plain)))
    in_ridges = {
        ridge.name: _loans_inside(sample, along, tuple(ridge.conditions))
        for ridge in ridges
        if ridge.state != "faded" and regions.recorded(tuple(ridge.conditions), loans)
    }
    seen = {
        axis.key: spellings_seen(launch, [loans], axis.key)
        for axis in along.values()
        if axis.feature in spec.features.categorical
    }

    def zone(i: int, j: int) -> Zone:
        rows, size = float(trials.rows[i, j]), float(trials.size[i, j])
        weight, expected = np.asarray(by_score)[:, i, j]
        bads = _spread_over_scores(smoothed[i, j], weight, expected, rows)
        rate = float(bads.sum() / weight.sum()) if rows else None
        thin = min(rows, size) < MIN_CELL_LOANS
        cut_off = None if thin else _cut_off(weight, bads, scores, target, spec.higher_is_safer)
        names = [n for n, held in in_ridges.items() if held[i, j] >= weight.sum() / 2 > 0]
        reasons: dict[Review, bool] = {
            "ridge": bool(names),
            "thin": thin,
            "over_target": not thin and cut_off is None,
        }
        figures = figures_of(table[:, i, j], size, model_bads[i, j], table[EXPECTED, i, j])
        return Zone(
            **dict(figures),
            rule=rules.rule((x_steps[i], y_steps[j]), seen),
            smoothed_rate=rate,
            tier=None if thin else next(t.name for t in tiers if min(rate or 0, 1) <= t.up_to),
            cut_off=cut_off,
            review=[reason for reason, holds in reasons.items() if holds],
            ridges=names,
            harsh=bool(harsh[i, j]) and not thin,
        )

    return Strategy(
        x=pair[0],
        y=pair[1],
        x_labels=[rules.words((condition,)) for condition in x_steps.values()],
        y_labels=[rules.words((condition,)) for condition in y_steps.values()],
        zones=[[zone(i, j) for i in x_steps] for j in y_steps],
        tiers=tiers,
        bad_rate=sample.whole.figures.bad_rate or 0.0,
        target_bad_rate=target,
        score_column=getattr(spec.columns, spec.score_key),
        higher_is_safer=spec.higher_is_safer,
    )


def _grid(launch: Launch, pair: tuple[str, str], room: float) -> dict[str, Axis]:
    """Ranges are joined until there are about as many zones as there is room for."""
    fine = [axes.fine_axis(launch, name) for name in pair]
    named = [axis.ordered for axis in fine if axis.feature in launch.spec.features.categorical]
    steps = int(np.clip(room / max(*named, 1) if named else room**0.5, 2, MAX_STEPS))
    return {axis.feature: axis.coarser(np.arange(1, steps) / steps) for axis in fine}


def _steps(loans: Loans, axis: Axis, rows: Floats) -> dict[int, Condition]:
    """Each range and named category, and each other place that has loans."""
    steps = np.eye(len(axis), dtype=bool)
    return {
        index: axis.condition(chosen, search.unseen(loans, axis, chosen))
        for index, chosen in enumerate(steps)
        if index < axis.ordered or rows[index]
    }


def _loans_inside(sample: Sample, along: dict[str, Axis], region: regions.Region) -> Floats:
    held = regions.Subset(sample.loans, partial(regions.inside, region=region))
    return np.asarray(tables.count(held, sample.plain, along, [tuple(along)])[tuple(along)][LOANS])


def _score_steps(launch: Launch) -> NumericBins:
    """Round risks at about every hundredth of launch's loans."""
    edges = np.array(axes.round_edges(launch.scores))
    return NumericBins(edges=tuple(np.unique(-edges if launch.spec.higher_is_safer else edges)))


def _by_score(
    batch: Batch, along: dict[str, Axis], scores: NumericBins, model: Expectation
) -> Floats:
    """Loans and expected bads by x, y and step of risk."""
    codes = [axis.bins.codes(batch, axis.key) for axis in along.values()]
    shape = (*map(len, along.values()), len(scores))
    cells = np.ravel_multi_index((*codes, scores.place(batch.risk)), shape)
    amounts = batch.weighted(batch.judged), batch.weighted(batch.judged, model.pd(batch))
    counts = [np.bincount(cells, amount, int(np.prod(shape))) for amount in amounts]
    return np.array(counts, np.float64).reshape(2, *shape)


def _smoothed_rates(zones: Trials) -> Floats:
    """Each zone's bad rate, drawn toward the model's as far as chance could explain the gap.

    True errors are taken to scatter as much as the residuals do beyond chance (empirical Bayes).
    A zone that stands far out keeps its own rate, and sets neither the level nor the scatter.
    """
    usual = used = zones.rows > 0.5
    needed, log_odds = -ndtri(ZONES_ALPHA / 2 / used.sum()), logit(zones.pd)
    for _round in range(3):
        size = zones.size * usual
        shift = Spread(log_odds, size, (size * zones.rate).sum(), zones.rows[usual].sum()).shift
        pd = np.clip(expit(log_odds + shift), TINY, 1 - TINY)
        usual = used & (np.abs(zones.z(pd)) < needed)
    variance = zones.size * pd * (1 - pd)
    beyond_chance = np.square(zones.size * (zones.rate - pd)) / variance - 1
    scatter = max(beyond_chance[usual].sum(), 0.0) / max(variance[usual].sum(), TINY)
    trust = np.where(usual, scatter * variance / (1 + scatter * variance), 1.0)
    return np.asarray(pd + trust * (zones.rate - pd))


def _too_harsh(zones: Trials, model_pd: Floats) -> Mask:
    """Safer, beyond chance, than both the model's own PD and that PD at the general level."""
    z = np.maximum(zones.z(zones.pd), zones.z(np.clip(model_pd, TINY, 1 - TINY)))
    beyond_chance = z < ndtri(ZONES_ALPHA / (zones.rows > 0.5).sum())
    return np.asarray(beyond_chance & (zones.excess < -MIN_EXCESS))


def _spread_over_scores(bads: float, loans: Floats, expected: Floats, rows: float) -> Floats:
    """A zone's smoothed bads by step of risk, along the model's own slope."""
    log_odds = logit(np.clip(expected / np.where(loans > 0, loans, 1), TINY, 1 - TINY))
    return np.asarray(loans * expit(log_odds + Spread(log_odds, loans, bads, rows).shift))


def _cut_off(
    loans: Floats, bads: Floats, scores: NumericBins, target: float, higher_is_safer: bool
) -> CutOff | None:
    """The riskiest step up to which the bad rate meets the target."""
    approved, gone_bad = loans.cumsum(), bads.cumsum()
    meets = np.flatnonzero((loans > 0) & (gone_bad <= target * approved * (1 + 1e-9)))
    if not len(meets):
        return None
    last = meets[-1]
    risk = scores.edges[last] if loans[last + 1 :].any() else None
    return CutOff(
        score=-risk if risk is not None and higher_is_safer else risk,
        approved=approved[last] / approved[-1],
        bad_rate=gone_bad[last] / approved[last],
    )
