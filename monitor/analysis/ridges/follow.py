"""Follows a ridge over the months: new, then confirmed or faded by cohorts that did not find it."""

import math
from collections.abc import Sequence
from functools import partial

from scipy.special import expit, logit, ndtri

from monitor import months
from monitor.analysis.ridges.evidence import MIN_EXCESS, Trials
from monitor.analysis.ridges.regions import Region, Subset, scored_from
from monitor.analysis.ridges.sample import Sample, Tally
from monitor.analysis.ridges.search import Ground
from monitor.result.ridges import Followed, State
from monitor.spec import Spec

ALARMS = ("new", "confirmed")
CONFIRM_ALPHA = 0.01
FADE_ALPHA = 0.05
EMPTIED = 0.1  # of its share of the book: a region that is no longer lent to holds no excess


def is_worse(ground: Ground, sample: Sample, region: Region, alpha: float) -> bool:
    """Whether a region that was fixed beforehand is beyond both the model and launch."""
    z, by = ground.change(sample, region)
    return bool(min(z, sample.tally(region).z) >= -ndtri(alpha) and by >= MIN_EXCESS)


def rules_out_half(trials: Trials, excess: float) -> bool:
    """Whether the bads are too near the expected for even half of `excess`, in log-odds."""
    halfway = (trials.pd + expit(logit(trials.pd) + excess)) / 2
    return bool(math.copysign(1, excess) * trials.z(halfway) <= ndtri(FADE_ALPHA))


def _trials(tally: Tally, state: State) -> Trials:
    """A standing ridge's excess is over the model; an alarm's is over what launch showed, too."""
    return tally.against_model if state == "standing" else tally.trials


def begin(
    spec: Spec,
    name: str,
    region: Region,
    state: State,
    month: str,
    sample: Sample,
    cohorts: Sequence[str],
) -> Followed:
    tally = sample.tally(region)
    # While its windows overlap, a recurring account's one default is seen in several cohorts.
    apart = max(spec.outcome.window_months, 1) if spec.recurring and spec.outcome else 1
    return Followed(
        name=name,
        conditions=region,
        state=state,
        since=month,
        fresh_from=months.shift(cohorts[-1], apart),
        excess=float(_trials(tally, state).excess),
        share=tally.size.weight / sample.whole.size.weight,
        last=sample.measured(region, cohorts),
    )


def advance(
    spec: Spec,
    ridge: Followed,
    ground: Ground,
    sample: Sample,
    cohorts: Sequence[str],
    alpha: float,
) -> Followed:
    """`alpha` is the chance allowed for calling a standing or faded ridge new in error."""
    region, last = ridge.conditions, sample.measured(ridge.conditions, cohorts)
    ridge = ridge.model_copy(update={"last": last})
    later = [cohort for cohort in cohorts if cohort >= ridge.fresh_from]
    if not later:
        return ridge
    fresh = sample
    if len(later) < len(cohorts):
        fresh = sample.part(Subset(sample.loans, partial(scored_from, month=ridge.fresh_from)))
    if not fresh.whole.size.rows:
        return ridge
    tally = fresh.tally(region)
    if is_worse(ground, fresh, region, CONFIRM_ALPHA if ridge.state in ALARMS else alpha):
        if ridge.state == "confirmed":
            return ridge
        state: State = "confirmed" if ridge.state == "new" else "new"
        again = begin(spec, ridge.name, region, state, ridge.since, fresh, later)
        restated = tally.figures if state == "confirmed" else None
        return again.model_copy(update={"last": last, "restated": restated})
    due = ridge.share * fresh.whole.size.rows
    emptied = (
        due >= 1 / EMPTIED and tally.size.weight < EMPTIED * ridge.share * fresh.whole.size.weight
    )
    if emptied or rules_out_half(_trials(tally, ridge.state), ridge.excess):
        return ridge.model_copy(update={"state": "faded"})
    return ridge
