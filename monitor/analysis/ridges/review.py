"""One month's ridges: follow the known ones, search for new ones, and explain them all."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from monitor.analysis.launch import Launch
from monitor.analysis.lights import untested
from monitor.analysis.loans import Loans
from monitor.analysis.matured import Matured
from monitor.analysis.ridges import expectation, follow, regions, search, verdicts
from monitor.analysis.ridges.cards import Desk, Subject
from monitor.analysis.ridges.follow import ALARMS
from monitor.analysis.ridges.regions import Region, adjoin, name_of, recorded
from monitor.analysis.ridges.sample import Sample
from monitor.analysis.ridges.search import Found, Ground
from monitor.language import _
from monitor.result.checks import Check, Light, Summary
from monitor.result.ridges import Card, Followed, Ridge, RidgeSearch, Split, State
from monitor.spec import Spec


@dataclass(frozen=True)
class Run:
    """What one month's review is given."""

    month: str
    loans: Loans
    cohorts: list[str]
    matured: Loans
    counted: Matured | None  # None when there are no cohorts
    previous: Summary | None
    draws: bool  # whether cards get their terrain


@dataclass(frozen=True)
class Review:
    ridges: list[Ridge]
    search: RidgeSearch | None
    checks: list[Check]
    followed: list[Followed]


def review(launch: Launch, run: Run) -> Review:
    spec = launch.spec
    if not spec.features.names or not (spec.outcome or spec.ridges.watch):
        return Review([], None, [], [])
    model = expectation.of_model(launch) if spec.outcome else None
    ground = search.ground(launch, model) if model else None
    covered = run.counted is not None and run.counted.is_covered(launch.matured.bad_rate)
    now = ground.sample_of(run.matured) if ground and covered else None
    obstacle = _obstacle(launch, run, covered, now)

    fields = {field.key for field in spec.fields}
    followed = [
        ridge
        for ridge in (run.previous.ridges if run.previous else [])
        if fields.issuperset(map(regions.key_of, ridge.conditions))
    ]
    harsh: list[Region] = []
    if ground and now and not obstacle:
        followed, harsh = _judge(launch, run, ground, now, followed)

    before = ground.sample if ground and ground.sample.whole.size.rows else None
    desk = Desk(launch, run.loans, before, now, run.cohorts, run.draws)
    inherited = _inherited(ground, now, followed) if ground else []
    harsh = [found.region for found in inherited if found.sign < 0] + harsh
    ridges, harsh_cards, watched = _cards(desk, followed, inherited, harsh)

    alarmed = _in_breach(run.previous)
    checks = [verdicts.check_of(r) for r in ridges if r.state in ALARMS or _clearing(r, alarmed)]
    if spec.outcome and not any(ridge.state in ALARMS for ridge in ridges):
        if obstacle:
            checks.append(untested("ridge", "ridges", *obstacle))
        elif now:
            checks.append(verdicts.nothing_new(now))

    groups = now.groups if now and not obstacle else []
    singles, pairs = [g[0] for g in groups if len(g) == 1], [(g[0], g[1]) for g in groups if g[1:]]
    summary = RidgeSearch(
        searched=not obstacle,
        why=obstacle[1] if obstacle else verdicts.scope(len(singles), len(pairs)),
        cohorts=run.cohorts,
        features=singles,
        pairs=pairs,
        expected_from="model" if spec.has_pd else "launch",
        loss_given_default=spec.ridges.loss_given_default or 1.0,
        loss_assumption=verdicts.loss_assumption(spec),
        split=_split(before, now, followed) if before and now and not obstacle else None,
        harsh=harsh_cards,
        watched=watched,
    )
    return Review(ridges, summary, checks, followed)


def _obstacle(
    launch: Launch, run: Run, covered: bool, now: Sample | None
) -> tuple[Light, str] | None:
    """Why these cohorts are not searched."""
    if not run.cohorts:
        return "not_due", _("No cohort has matured, so there is nothing to search for ridges.")
    if not covered:
        return "insufficient", _("Too many outcomes are unknown to search for ridges.")
    if now is None:
        return "insufficient", _(
            "The model gives no PD and the baseline has too few known outcomes, so nothing says "
            "how many bads to expect."
        )
    if set(run.cohorts) <= set(launch.months):
        return "not_due", _(
            "These cohorts are inside the baseline, so they are not judged against it."
        )
    if not now.groups:
        return "insufficient", _("No feature was recorded both at launch and for these cohorts.")
    return None


def _in_breach(previous: Summary | None) -> set[str | None]:
    breaches = previous.breaches if previous else []
    return {b.subject for b in breaches if b.name == "ridge" and b.state != "cleared"}


def _clearing(ridge: Ridge | Followed, alarmed: set[str | None]) -> bool:
    return ridge.state == "faded" and ridge.name in alarmed


def _judge(
    launch: Launch, run: Run, ground: Ground, now: Sample, known: Sequence[Followed]
) -> tuple[list[Followed], list[Region]]:
    """The ridges to follow after this month, and where these cohorts find the model too harsh."""
    spec, alarmed = launch.spec, _in_breach(run.previous)
    quiet = sum(ridge.state not in ALARMS for ridge in known)
    alpha = search.FIXED_ALPHA / max(len(spec.ridges.watch) + quiet, 1)

    def found_it(ridge: Followed) -> bool:
        return run.cohorts[0] < ridge.fresh_from

    # A faded ridge is kept while its breach is open, and while the cohorts that found it could
    # find it again.
    ridges = {
        ridge.name: follow.advance(spec, ridge, ground, now, run.cohorts, alpha)
        if recorded(ridge.conditions, now.loans)
        else ridge
        for ridge in known
        if ridge.state != "faded" or _clearing(ridge, alarmed) or found_it(ridge)
    }

    def explained(*states: State) -> list[Region]:
        settled = (
            r for r in ridges.values() if r.state in states or (r.state == "faded" and found_it(r))
        )
        return [ridge.conditions for ridge in settled if recorded(ridge.conditions, now.loans)]

    def begin(region: Region, state: State, name: str | None = None) -> None:
        # A ridge that worsens or returns keeps its name.
        earlier = (r for r in ridges.values() if r.state not in ALARMS and state == "new")
        same = (r.name for r in earlier if _same_place(now, region, r.conditions))
        name = name or next(same, name_of(region))
        ridges[name] = follow.begin(spec, name, region, state, run.month, now, run.cohorts)

    for watch in spec.ridges.watch:
        region = regions.watched(spec, watch)
        unexplained = recorded(region, now.loans) and region not in explained("new", "confirmed")
        if unexplained and follow.is_worse(ground, now, region, alpha):
            begin(region, "new", watch.name)

    worse = search.search(launch, now, search.COHORTS_ALPHA, explained("new", "confirmed"), ground)
    worse = [found for found in worse if found.sign > 0]
    for found in worse:
        if found.shown:
            begin(found.region, "new")
    # Without a PD there is no standard but launch, so nothing else can be called wrong.
    if not spec.has_pd:
        return list(ridges.values()), []
    left_out = [
        *explained("new", "confirmed", "standing"),
        *(f.region for f in worse if not f.shown),
    ]
    harsh = []
    for found in search.search(launch, now, search.COHORTS_ALPHA, left_out):
        repeats = any(o.sign == found.sign and adjoin(o.region, found.region) for o in ground.found)
        if found.shown and not repeats:
            if found.sign > 0:
                begin(found.region, "standing")
            else:
                harsh.append(found.region)
    return list(ridges.values()), harsh


def _same_place(sample: Sample, one: Region, other: Region) -> bool:
    """Whether they share at least half of the loans of each."""
    if not adjoin(one, other):
        return False
    sizes = (sample.tally(region).size.weight for region in (one, other))
    return sample.tally(one + other).size.weight >= max(sizes) / 2


def _inherited(ground: Ground, now: Sample | None, followed: Sequence[Followed]) -> list[Found]:
    """Launch's own finds, but for those that the cohorts rule out or that have become alarms."""
    kept = []
    for found in ground.found:
        if found.shown and now and recorded(found.region, now.loans):
            excess = float(ground.sample.tally(found.region).against_model.excess)
            alarms = (r.conditions for r in followed if r.state in ALARMS and found.sign > 0)
            if follow.rules_out_half(now.tally(found.region).against_model, excess) or any(
                _same_place(now, found.region, region) for region in alarms
            ):
                continue
        if found.shown and all(found.region != ridge.conditions for ridge in followed):
            kept.append(found)
    return kept


def _cards(
    desk: Desk, followed: Sequence[Followed], inherited: Sequence[Found], harsh: Sequence[Region]
) -> tuple[list[Ridge], list[Card], list[Card]]:
    """The ridges, the harsh regions and the watched ones."""
    spec, has_launch = desk.launch.spec, desk.before is not None
    standing = [found.region for found in inherited if found.sign > 0]
    subjects = [
        *(
            Subject(r.name, r.conditions, verdicts.reason(r.state, has_launch), r.last)
            for r in followed
        ),
        *(Subject(name_of(r), r, verdicts.from_launch()) for r in standing),
        *_watched(spec, followed),
    ]
    histories = [{"state": r.state, "since": r.since, "restated": r.restated} for r in followed]
    histories += [{"state": "standing", "since": None}] * len(standing)
    cards = desk.cards(subjects)
    ridges = [
        Ridge.model_validate(dict(card) | history)
        for card, history in zip(cards, histories, strict=False)
    ]
    why = _("Loans here go bad less often than the model says, so there may be room to lend.")
    chances = replace(desk, draws=False).cards([Subject(name_of(r), r, why) for r in harsh])
    # Where all odds have risen, a region may beat the book and still be worse than the model says.
    chances = [card for card in chances if card.excess_bads < 0]
    return sorted(ridges, key=_cost, reverse=True), sorted(chances, key=_cost), cards[len(ridges) :]


def _watched(spec: Spec, followed: Sequence[Followed]) -> list[Subject]:
    alarms = {ridge.name for ridge in followed if ridge.state in ALARMS}
    return [
        Subject(
            watch.name,
            regions.watched(spec, watch),
            _("This watched region has become a ridge.")
            if watch.name in alarms
            else _("This watched region has not been shown to be worse than at launch."),
        )
        for watch in spec.ridges.watch
    ]


def _cost(card: Card) -> tuple[float, float]:
    return card.excess_loss or 0.0, card.excess_bads


def _split(before: Sample, now: Sample, followed: Sequence[Followed]) -> Split:
    alarms = [
        r.conditions for r in followed if r.state in ALARMS and recorded(r.conditions, now.loans)
    ]
    spreads = replace(now.known, level=before.known.level).by_region(now.loans, alarms)
    launch, whole, shift = before.whole.figures, now.whole.figures, spreads[-1].shift
    launch_rate, rate = launch.bads / launch.loans, whole.bads / whole.loans
    as_at_launch = sum(spread.expected() for spread in spreads) / whole.loans
    local = sum(spread.bads - spread.expected(shift) for spread in spreads[:-1]) / whole.loans
    return Split(
        launch_rate=launch_rate,
        rate=rate,
        mix=as_at_launch - launch_rate,
        level=rate - as_at_launch - local,
        local=local,
    )
