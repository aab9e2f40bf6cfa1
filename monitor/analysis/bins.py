"""Bins: which of a few groups each loan's value falls in. They are frozen at launch."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from monitor import categories, rows
from monitor.analysis.counts import Distribution
from monitor.analysis.loans import Batch, Floats
from monitor.language import _
from monitor.result.part import Part
from monitor.result.terrain import Cell

Codes = NDArray[np.uint8]

MAX_CATEGORIES = 30


def number_text(value: float) -> str:
    """A limit, to as many digits as it has, up to six decimals."""
    if value and not 1e-3 <= abs(value) < 1e15:
        return f"{value:.4g}"
    return f"{value + 0.0:,.6f}".rstrip("0").rstrip(".")


def just_under(value: float) -> float:
    return math.nextafter(value, -math.inf)


class NumericBins(Part):
    """Ranges closed on the right and open at both ends; then values set apart; then blanks."""

    kind: Literal["numeric"] = "numeric"
    edges: tuple[float, ...]
    strips: tuple[float, ...] = ()  # amounts that are taken out of their range
    special: tuple[float, ...] = ()  # codes that are not amounts
    percent: bool = False  # whether limits are written as percentages, as PDs are

    @classmethod
    def deciles(cls, launch: Distribution, special: Sequence[float] = ()) -> Self:
        amounts = launch.without(special)
        if len(amounts.values) <= 10:
            alone, edges = amounts.values, set()
        else:
            alone = amounts.values[amounts.weights >= amounts.total * (0.1 - 1e-12)]
            edges = set(amounts.quantiles(np.arange(1, 10) / 10).tolist())
        # An edge on each side of a value keeps every other value out of its bin.
        edges |= {edge for value in alone.tolist() for edge in (just_under(value), value)}
        return cls(edges=tuple(sorted(edges - {-math.inf})), special=tuple(special))

    def __len__(self) -> int:
        return len(self.edges) + len(self.strips) + len(self.special) + 2

    def codes(self, batch: Batch, key: str) -> Codes:
        return self.place(batch.numbers(key))

    def place(self, values: Floats) -> Codes:
        # With so few edges, comparing against each is several times quicker than a search.
        codes = np.zeros(len(values), np.uint8)
        for edge in self.edges:
            codes += (values > edge).view(np.uint8)
        for code, value in enumerate(self.strips + self.special, len(self.edges) + 1):
            codes[values == value] = code
        codes[np.isnan(values)] = len(self) - 1
        return codes

    @property
    def cells(self) -> list[Cell]:
        return [
            *(self.range(low, high) for low, high in pairwise([None, *self.edges, None])),
            *(
                Cell(kind="value", label=self._text(value), low=value, high=value)
                for value in self.strips
            ),
            *(
                Cell(kind="special", label=_("code {code}").format(code=f"{code:.15g}"))
                for code in self.special
            ),
            Cell(kind="missing", label=_("missing")),
        ]

    def range(self, low: float | None, high: float | None) -> Cell:
        fenced = {just_under(edge): edge for edge in self.edges}
        if high is not None and low == just_under(high):
            return Cell(kind="range", label=self._text(high), low=low, high=high)
        limits = []
        if low is not None:
            limits.append(f"> {self._text(low)}")
        if high is not None:
            open_end = high in fenced
            limits.append(f"< {self._text(fenced[high])}" if open_end else f"≤ {self._text(high)}")
        return Cell(kind="range", label=", ".join(limits) or _("any value"), low=low, high=high)

    def _text(self, limit: float) -> str:
        return f"{limit:.{self._percent_decimals}%}" if self.percent else number_text(limit)

    @cached_property
    def _percent_decimals(self) -> int:
        """As few as tell the limits apart, and from zero."""
        limits = {0.0, *self.edges} - {just_under(edge) for edge in self.edges}
        apart = (n for n in range(2, 12) if len({f"{v:.{n}%}" for v in limits}) == len(limits))
        return next(apart, 12)


class CategoryBins(Part):
    """One bin for each common category; then the rare ones; those unseen at launch; blanks."""

    kind: Literal["categorical"] = "categorical"
    names: tuple[str, ...]  # as they were most often spelled at launch
    pooled: tuple[str, ...] = ()

    @classmethod
    def commonest(cls, spellings: Counter[str], most: int = MAX_CATEGORIES) -> Self:
        names = list(by_category(spellings))
        return cls(names=tuple(names[:most]), pooled=tuple(names[most:]))

    def __len__(self) -> int:
        return len(self.names) + 3

    @property
    def unseen(self) -> int:
        """The code of categories that launch did not have."""
        return len(self) - 2

    @cached_property
    def _code_of(self) -> dict[str, int]:
        return {
            **{categories.key(name): len(self.names) for name in self.pooled},
            **{categories.key(name): code for code, name in enumerate(self.names)},
            "": len(self) - 1,
        }

    def codes(self, batch: Batch, key: str) -> Codes:
        distinct, index = rows.spellings(batch.table[key])
        return self.place(distinct)[index]

    def place(self, spellings: Sequence[str]) -> Codes:
        code_of, unseen = self._code_of, self.unseen
        return np.array([code_of.get(categories.key(text), unseen) for text in spellings], np.uint8)

    @property
    def cells(self) -> list[Cell]:
        names = [*self.names, _("(rare categories)"), _("(unseen at launch)")]
        return [
            *(Cell(kind="category", label=name) for name in names),
            Cell(kind="missing", label=_("missing")),
        ]


Bins = NumericBins | CategoryBins


def count_spellings(batch: Batch, key: str) -> Counter[str]:
    distinct, index = rows.spellings(batch.table[key])
    weights = np.bincount(index, batch.weight, len(distinct)).tolist()
    return Counter(dict(zip(distinct, weights, strict=True)))


def by_category(spellings: Counter[str]) -> dict[str, float]:
    """The weight of each category but blank, commonest first, under its commonest spelling."""
    names: dict[str, str] = {}
    weights: dict[str, float] = {}
    for spelling, weight in sorted(spellings.items(), key=lambda item: (-item[1], item[0])):
        if key := categories.key(spelling):
            names.setdefault(key, spelling.strip())
            weights[key] = weights.get(key, 0) + weight
    return {names[key]: weights[key] for key in sorted(weights, key=lambda k: (-weights[k], k))}
