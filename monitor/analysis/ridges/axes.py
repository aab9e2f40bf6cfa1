"""The steps along each feature at which a region may start and end. Launch alone decides them."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import combinations, pairwise

import numpy as np
from numpy.typing import NDArray

from monitor.analysis import profile, terrain
from monitor.analysis.bins import Bins, CategoryBins, NumericBins, just_under
from monitor.analysis.counts import Distribution
from monitor.analysis.launch import Launch
from monitor.analysis.loans import Batch, Floats, Mask
from monitor.analysis.ridges.regions import without_codes
from monitor.errors import InputError
from monitor.result.ridges import Condition

Group = tuple[str, ...]  # one feature, or a pair
Indices = NDArray[np.intp]

MAX_PAIRED = 30
MAX_CATEGORIES = 60
INNER_SHARE = 0.3  # of an axis's allowance for false alarms: most ridges lie at an end
STRIP_WEIGHT = 3  # a tied value, a code or a blank is a likelier place than any one limit

_TAIL = np.array([0.001, 0.002, 0.003, 0.005, 0.0075])
FINE_SHARES = np.concatenate([_TAIL, np.arange(1, 100) / 100, 1 - _TAIL[::-1]])
COARSE_SHARES = np.array([0.003, 0.01, 0.03, *np.arange(1, 10) / 10, 0.97, 0.99, 0.997])


@dataclass(frozen=True)
class Axis:
    feature: str
    key: str
    bins: Bins
    shares: tuple[float, ...] = ()  # of launch's amounts, up to each edge
    fences: tuple[float, ...] = ()  # edges that set a tied value apart

    def __len__(self) -> int:
        return len(self.bins)

    @property
    def ordered(self) -> int:
        """How many steps lie in an order. Each of the others is a place of its own."""
        bins = self.bins
        return len(bins.edges) + 1 if isinstance(bins, NumericBins) else len(bins.names)

    @cached_property
    def spans(self) -> tuple[Indices, Indices, Floats]:
        """Each run of steps that is searched: its start, its end and its share of the allowance."""
        starts, ends = np.triu_indices(self.ordered + 1, 1)
        plain = (starts == 0) | (ends == self.ordered)
        if isinstance(self.bins, CategoryBins):
            kept = plain | (ends == starts + 1)
            starts, ends, plain = starts[kept], ends[kept], kept[kept]
        apart = np.arange(self.ordered, len(self))
        starts, ends = np.append(starts, apart), np.append(ends, apart + 1)
        plain = np.append(plain, np.ones(len(apart), bool))
        inner = max(int(np.count_nonzero(~plain)), 1)
        weights = np.where(plain, (1 - INNER_SHARE) / plain.sum(), INNER_SHARE / inner)
        if isinstance(self.bins, NumericBins):
            fenced = np.array([True, *(edge in self.fences for edge in self.bins.edges), True])
            tied = np.append(fenced[:-1] & fenced[1:], np.ones(len(apart), bool))
            weights[tied[starts] & (ends == starts + 1)] = STRIP_WEIGHT * weights.max()
        return starts, ends, weights / weights.sum()

    def coarser(self, shares: Floats) -> "Axis":
        """With only the edges nearest to these shares, and those around tied values."""
        if not isinstance(self.bins, NumericBins) or len(self.shares) <= len(shares):
            return self
        nearest = set(np.abs(np.subtract.outer(shares, self.shares)).argmin(1).tolist())
        edges = self.bins.edges
        kept = [i for i, edge in enumerate(edges) if i in nearest or edge in self.fences]
        bins = NumericBins(edges=tuple(edges[i] for i in kept), special=self.bins.special)
        return Axis(self.feature, self.key, bins, tuple(self.shares[i] for i in kept), self.fences)

    def limit(self, edge: float) -> float:
        """The number that a rule shows for an edge: the tied value, if it lies just under one."""
        above = math.nextafter(edge, math.inf)
        return above if edge in self.fences and len(repr(above)) < len(repr(edge)) else edge

    def condition(self, chosen: Mask, unseen: Collection[str] = ()) -> Condition:
        """The chosen steps, whose ranges are one run. `unseen` are categories new since launch."""
        bins, missing = self.bins, bool(chosen[-1])
        steps = np.flatnonzero(chosen[: self.ordered]).tolist()
        if isinstance(bins, CategoryBins):
            names = [bins.names[step] for step in steps]
            names += bins.pooled if chosen[self.ordered] else ()
            names += unseen if chosen[bins.unseen] else ()
            return Condition(
                feature=self.feature,
                kind="categorical",
                categories=tuple(sorted(names)),
                missing=missing,
            )
        limits = {}
        if steps and steps[0] > 0:
            edge = bins.edges[steps[0] - 1]
            limits["above" if self.limit(edge) == edge else "at_least"] = self.limit(edge)
        if steps and steps[-1] < len(bins.edges):
            edge = bins.edges[steps[-1]]
            limits["at_most" if self.limit(edge) == edge else "below"] = self.limit(edge)
        codes = [code for code, on in zip(bins.special, chosen[self.ordered :], strict=False) if on]
        condition = Condition(
            feature=self.feature, kind="numeric", has_range=bool(steps), missing=missing
        ).model_copy(update={**limits, "values": tuple(codes)})
        return without_codes(condition, bins.special)


def fine_axis(launch: Launch, feature: str) -> Axis:
    build = _numeric if feature in launch.spec.features.numeric else _categorical
    return launch.once(("fine axis", feature), lambda: build(launch, feature))


def search_axis(launch: Launch, feature: str) -> Axis:
    return launch.once(
        ("search axis", feature), lambda: fine_axis(launch, feature).coarser(COARSE_SHARES)
    )


def _numeric(launch: Launch, feature: str) -> Axis:
    key, special = launch.spec.features.key(feature), launch.spec.features.special.get(feature, ())
    amounts = profile.distribution(launch.loans, key).without(special)
    if not len(amounts.values):
        return Axis(feature, key, NumericBins(edges=(), special=special))
    fences = _fences(amounts, launch.size.weight / launch.size.rows)
    found = round_edges(amounts)
    # Of edges with no loan between them, one is enough.
    edges = dict(zip(amounts.share_up_to(np.array(found)).tolist(), found, strict=True))
    edges = {share: edge for share, edge in edges.items() if 0 < share < 1}
    edges |= zip(amounts.share_up_to(np.array(fences)).tolist(), fences, strict=True)
    shares = tuple(sorted(edges))
    bins = NumericBins(edges=tuple(edges[share] for share in shares), special=special)
    return Axis(feature, key, bins, shares, tuple(fences))


def round_edges(amounts: Distribution) -> list[float]:
    """A limit near each of the fine quantiles: a round number, or a value that many loans have."""
    between = np.convolve(np.concatenate([[0], FINE_SHARES, [1]]), [0.5, 0.5], "valid")
    nearby = [_roundest(*reach) for reach in pairwise(amounts.quantiles(between).tolist())]
    exact = amounts.quantiles(FINE_SHARES)
    under, up_to = amounts.shares(exact)
    common = up_to - under >= np.diff(between) / 2
    return sorted(set(np.where(common, exact, nearby).tolist()))


def _fences(amounts: Distribution, one_loan: float) -> list[float]:
    """Edges that give zero, and a tied minimum or maximum, a step of their own."""
    tied = amounts.weights / one_loan >= profile.MIN_CELL_LOANS - 1e-9
    lowest, highest = amounts.values[[0, -1]].tolist()
    fences = [just_under(highest)] if tied[-1] else []
    if lowest < 0 < highest and tied[amounts.values == 0].any():
        fences += [just_under(0.0), 0.0]
    return [*fences, lowest] if tied[0] else fences


def _roundest(low: float, high: float) -> float:
    """The number between two others, or equal to one, that has the fewest digits."""
    if low <= 0 <= high:
        return 0.0
    middle = low / 2 + high / 2
    for digits in range(15):
        if low <= (rounded := float(f"{middle:.{digits}e}")) <= high:
            return rounded
    return low


def _categorical(launch: Launch, feature: str) -> Axis:
    """Categories in the order of their mean score at launch, which no later outcome can sway."""
    key = launch.spec.features.key(feature)
    bins = CategoryBins.commonest(profile.spellings(launch.loans, key), MAX_CATEGORIES)
    loans, risk = np.sum(list(launch.loans.map(partial(_risk_by_bin, bins=bins, key=key))), axis=0)
    order = np.argsort((risk / np.where(loans > 0, loans, 1))[: len(bins.names)], kind="stable")
    names = tuple(bins.names[index] for index in order)
    return Axis(feature, key, CategoryBins(names=names, pooled=bins.pooled))


def _risk_by_bin(batch: Batch, bins: Bins, key: str) -> Floats:
    codes = bins.codes(batch, key)
    amounts = batch.weighted(batch.scored), batch.weighted(batch.scored, batch.risk)
    return np.array([np.bincount(codes, amount, len(bins)) for amount in amounts], np.float64)


def features(launch: Launch) -> list[str]:
    listed = launch.spec.features
    return [name for name in listed.names if listed.key(name) in launch.loans.keys]


def refuse_bad_pair(launch: Launch, x: str, y: str) -> None:
    known = features(launch)
    if x == y or x not in known or y not in known:
        raise InputError(
            f"{x!r} and {y!r} are no pair. Choose two different features that the baseline has: "
            f"{', '.join(known)}."
        )


def strongest(launch: Launch) -> list[str]:
    return launch.once(
        "features by strength",
        lambda: sorted(features(launch), key=lambda name: -terrain.strength(launch, name)),
    )


def groups(launch: Launch) -> list[Group]:
    """Every feature, and every pair of the 30 that move launch's score most or that is drawn."""
    names = features(launch)
    paired = set(names if len(names) <= MAX_PAIRED else strongest(launch)[:MAX_PAIRED])
    drawn = [set(pair) for pair in launch.spec.terrain.pairs or ()]
    pairs = [p for p in combinations(names, 2) if paired.issuperset(p) or set(p) in drawn]
    return [*((name,) for name in names), *pairs]
