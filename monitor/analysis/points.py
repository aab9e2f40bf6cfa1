"""Scores loans from the model's points table, and counts them in its bins."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from monitor import categories, rows
from monitor.analysis import profile, scale
from monitor.analysis.bins import Bins, CategoryBins, NumericBins, just_under, number_text
from monitor.analysis.loans import Batch, Floats, Loans, Mask
from monitor.analysis.profile import CategoryProfile, Profile
from monitor.language import _
from monitor.result.terrain import Cell
from monitor.spec import Spec, number_key, text_key
from monitor.spec.points import Card, Characteristic, Range
from monitor.spec.scorecard import fillable

T = TypeVar("T")

DELIVERED = "delivered"  # the column that tells a loan's own score from one that the table gave


class TableRanges(NumericBins):
    """Ranges that may be closed on either side, and are labelled as the table has them."""

    ranges: tuple[Range, ...]

    @property
    def cells(self) -> list[Cell]:
        return [*map(_cell, self.ranges), *super().cells[len(self.ranges) :]]


def _cell(span: Range) -> Cell:
    low, high = (None if math.isinf(end) else end for end in (span.low, span.high))
    limits = [] if low is None else [f"{'≥' if span.has_low else '>'} {number_text(low)}"]
    limits += [] if high is None else [f"{'≤' if span.has_high else '<'} {number_text(high)}"]
    return Cell(kind="range", label=", ".join(limits) or _("any value"), low=low, high=high)


class TableGroups(CategoryBins):
    """Each bin may hold several categories."""

    groups: tuple[tuple[str, ...], ...]

    @cached_property
    def _code_of(self) -> dict[str, int]:
        listed = enumerate([*self.groups, self.pooled])
        codes = {categories.key(name): code for code, names in listed for name in names}
        return codes | {"": len(self) - 1}


@dataclass(frozen=True)
class Feature:
    name: str
    key: str
    bins: Bins
    points: Floats  # by code; NaN where the table gives none

    def codes(self, batch: Batch) -> NDArray[np.intp]:
        return self.bins.codes(batch, self.key).astype(np.intp)

    @property
    def cells(self) -> list[Cell]:
        cells = self.bins.cells
        if isinstance(self.bins, CategoryBins):
            cells[self.bins.unseen] = Cell(kind="category", label=_("(other categories)"))
        return cells


def features(card: Card) -> list[Feature]:
    return [_feature(name, found) for name, found in card.features.items()]


def _feature(name: str, found: Characteristic) -> Feature:
    if found.ranges:
        edges = tuple(r.high if r.has_high else just_under(r.high) for r in found.ranges[:-1])
        ranges = TableRanges(edges=edges, special=tuple(found.codes), ranges=tuple(found.ranges))
        points = [*(span.points for span in found.ranges), *found.codes.values(), found.missing]
        return Feature(name, number_key(name), ranges, np.array(points, np.float64))
    groups = tuple(names for names, _points in found.groups)
    bins = TableGroups(names=tuple(map(", ".join, groups)), groups=groups)
    points = [*(each for _names, each in found.groups), found.other, found.other, found.missing]
    return Feature(name, text_key(name), bins, np.array(points, np.float64))


def of_model(spec: Spec) -> list[Feature]:
    return features(spec.points_table.card) if spec.points_table else []


def total(card: Card, batch: Batch) -> Floats:
    """Each loan's score; NaN if the table has no points for one of its values."""
    scores = np.full(len(batch), card.base)
    for feature in features(card):
        scores += feature.points[feature.codes(batch)]
    return scores.round(9)  # so that equal sums are ties, in whatever order they were added


def fill(spec: Spec, loans: pa.RecordBatch, scorable: Mask | None = None) -> pa.RecordBatch:
    """The loans, with the table's score wherever they have none, and with `DELIVERED`."""
    keys, names = fillable(spec), loans.schema.names
    if not keys or spec.points_table is None or DELIVERED in names:
        return loans
    batch, nothing = Batch(spec, loans), np.full(loans.num_rows, np.nan)
    given = {key: batch.numbers(key) if key in names else nothing for key in keys}
    delivered, scores = ~np.isnan(given[keys[0]]), given.get("score", nothing)
    if not delivered.all():
        wanted = ~delivered if scorable is None else ~delivered & scorable
        scores = np.where(wanted, total(spec.points_table.card, batch), scores)
    filled = {"score": scores}
    if "pd" in keys and spec.scale and spec.scale.line:
        pds = given["pd"]
        filled["pd"] = np.where(np.isnan(pds), scale.to_pd(scores, spec.scale.line), pds)
    columns = dict(zip(names, loans.columns, strict=True))
    columns |= {key: rows.column(filled[key], ~np.isnan(filled[key])) for key in keys}
    columns[DELIVERED] = rows.column(delivered.view(np.int8))
    return pa.RecordBatch.from_arrays(list(columns.values()), list(columns))


@dataclass(frozen=True)
class Scored:
    """Loans that are filled as they are scanned, unless that was done before."""

    spec: Spec
    loans: Loans

    @property
    def keys(self) -> frozenset[str]:
        return self.loans.keys.union(fillable(self.spec))

    def map(self, count: Callable[[Batch], T]) -> Iterable[T]:
        spec = self.spec
        return self.loans.map(lambda batch: count(Batch(spec, fill(spec, batch.table))))


def scored(spec: Spec, loans: Loans) -> Loans:
    return Scored(spec, loans) if fillable(spec) else loans


def gave_scores(spec: Spec, loans: Loans) -> bool:
    """Whether the table scored any of these filled loans."""
    return bool(fillable(spec)) and any(
        loans.map(lambda b: not b.table[DELIVERED].to_numpy().all())
    )


def on_own_bins(feature: Feature, frozen: Profile, launch: Loans) -> Profile:
    """Launch's profile of a feature, counted again in the table's bins."""
    bins = feature.bins
    if isinstance(frozen, CategoryProfile) and isinstance(bins, TableGroups):
        # What launch had and the table does not list is rare, not new.
        known = list(profile.spellings(launch, feature.key))
        rare = [name for name, c in zip(known, bins.place(known), strict=True) if c == bins.unseen]
        bins = TableGroups(names=bins.names, groups=bins.groups, pooled=tuple(rare))
    parts = launch.map(lambda b: np.bincount(bins.codes(b, feature.key), b.weight, len(bins)))
    counts = np.sum(list(parts), axis=0, dtype=np.float64)
    return frozen.model_copy(update={"bins": bins, "counts": counts.tolist()})
