"""Regions: the loans that meet a few conditions."""

import hashlib
import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np

from monitor import categories, rows
from monitor.analysis.loans import Batch, Floats, Loans, Mask
from monitor.result.ridges import Condition
from monitor.spec import Spec, number_key, text_key
from monitor.spec.ridges import Watch

T = TypeVar("T")
Region = tuple[Condition, ...]


def key_of(condition: Condition) -> str:
    return (number_key if condition.kind == "numeric" else text_key)(condition.feature)


def recorded(region: Region, loans: Loans) -> bool:
    return loans.keys.issuperset(map(key_of, region))


def features_of(region: Region) -> list[str]:
    return [condition.feature for condition in region]


def bounds(condition: Condition) -> tuple[float, float]:
    """The lowest and the highest amount in the range."""
    low, high = -math.inf, math.inf
    if condition.above is not None:
        low = math.nextafter(condition.above, math.inf)
    if condition.below is not None:
        high = math.nextafter(condition.below, -math.inf)
    return (
        low if condition.at_least is None else condition.at_least,
        high if condition.at_most is None else condition.at_most,
    )


def without_codes(condition: Condition, special: Sequence[float]) -> Condition:
    """Special codes are not amounts, so no range holds them."""
    low, high = bounds(condition)
    inside = [c for c in special if low <= c <= high and c not in condition.values]
    return condition.model_copy(update={"excluded": tuple(inside) if condition.has_range else ()})


def amounts_meet(condition: Condition, amounts: Floats) -> Mask:
    met = np.zeros(len(amounts), bool)
    if condition.has_range:
        low, high = bounds(condition)
        met = (amounts >= low) & (amounts <= high)
    for code in condition.excluded:
        met &= amounts != code
    for value in condition.values:
        met |= amounts == value
    return met | np.isnan(amounts) if condition.missing else met


def texts_meet(condition: Condition, texts: Iterable[str]) -> Mask:
    wanted = set(map(categories.key, condition.categories)) | ({""} if condition.missing else set())
    return np.array([categories.key(text) in wanted for text in texts], bool)


def inside(batch: Batch, region: Region) -> Mask:
    met = np.ones(len(batch), bool)
    for condition in region:
        if condition.kind == "numeric":
            met &= amounts_meet(condition, batch.numbers(key_of(condition)))
        else:
            distinct, index = rows.spellings(batch.table[key_of(condition)])
            met &= texts_meet(condition, distinct)[index]
    return met


def inside_any(batch: Batch, regions: Iterable[Region]) -> Mask:
    met = np.zeros(len(batch), bool)
    for region in regions:
        met |= inside(batch, region)
    return met


def adjoin(one: Region, other: Region) -> bool:
    """Whether two regions have the same features, and overlap or touch on each."""
    theirs = {condition.feature: condition for condition in other}
    return set(features_of(one)) == set(theirs) and all(_touch(c, theirs[c.feature]) for c in one)


def _touch(one: Condition, other: Condition) -> bool:
    if one.has_range and other.has_range:
        lows, highs = zip(bounds(one), bounds(other), strict=True)
        if max(lows) <= math.nextafter(min(highs), math.inf):
            return True
    shared = {*one.values, *one.categories} & {*other.values, *other.categories}
    return bool(shared) or (one.missing and other.missing)


def name_of(region: Region) -> str:
    """Its features, and a few characters that tell it from other regions of them."""
    limits = "".join(condition.model_dump_json(exclude_defaults=True) for condition in region)
    plain = [re.sub(r"\W+", "_", feature).strip("_")[:24] for feature in features_of(region)]
    return "-".join([*filter(None, plain), hashlib.sha256(limits.encode()).hexdigest()[:4]])


def watched(spec: Spec, watch: Watch) -> Region:
    conditions = []
    for where in watch.where:
        numeric = where.feature in spec.features.numeric
        condition = Condition(
            **where.model_dump(exclude={"values"}),
            kind="numeric" if numeric else "categorical",
            has_range=where.has_range,
            values=tuple(map(float, where.values)) if numeric else (),
            categories=() if numeric else tuple(map(str, where.values)),
        )
        conditions.append(without_codes(condition, spec.features.special.get(where.feature, ())))
    return tuple(conditions)


@dataclass(frozen=True)
class Subset:
    """Those of some loans that `chosen` picks."""

    loans: Loans
    chosen: Callable[[Batch], Mask]

    @property
    def keys(self) -> frozenset[str]:
        return self.loans.keys

    def map(self, count: Callable[[Batch], T]) -> Iterable[T]:
        return self.loans.map(partial(_count_chosen, chosen=self.chosen, count=count))


def _count_chosen(batch: Batch, chosen: Callable[[Batch], Mask], count: Callable[[Batch], T]) -> T:
    return count(Batch(batch.spec, batch.table.take(np.flatnonzero(chosen(batch)))))


def scored_from(batch: Batch, month: str) -> Mask:
    return np.asarray(rows.months(batch.table["date"]) >= np.datetime64(month))
