"""Two axes on a canvas."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

from monitor.report import formats
from monitor.report.charts.canvas import FULL_WIDTH, INK, LAUNCH, RULE, Canvas, Point, text_width

HALF_WIDTH = 237
HEIGHT = 124


def round_step(least: float, sizes: Sequence[float] = (1, 2, 2.5, 5, 10)) -> float:
    """The smallest round number that is not under `least`."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(size * power for size in sizes if size * power >= least * (1 - 1e-9))


def share_label(share: float) -> str:
    return formats.brief(share * 100) + "%"


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: Sequence[tuple[float, str]]
    title: str = ""

    def share(self, value: float) -> float:
        return (value - self.low) / (self.high - self.low)


def axis_over(
    values: Iterable[float], label: Callable[[float], str] = formats.brief, title: str = ""
) -> Axis:
    """An axis that holds the values, and ends on round numbers."""
    low, *_others, high = sorted([*values] * 2)
    step = round_step((high - low or abs(high) or 1) / 5)
    first = math.floor(low / step + 1e-9)
    last = max(math.ceil(high / step - 1e-9), first + 1)
    ticks = [(index * step, label(index * step)) for index in range(first, last + 1)]
    return Axis(first * step, last * step, ticks, title)


def share_axis(title: str = "") -> Axis:
    return Axis(0, 1, [(share, share_label(share)) for share in (0, 0.25, 0.5, 0.75, 1)], title)


class Plot(Canvas):
    def __init__(
        self, x: Axis, y: Axis, height: float = HEIGHT, right_margin: float = 11, wide: bool = False
    ) -> None:
        super().__init__(FULL_WIDTH if wide else HALF_WIDTH, height)
        self._x, self._y = x, y
        self.left = max(text_width(label) for _value, label in y.ticks) + 6
        self.right = self.width - right_margin
        self.top, self.bottom = 7, height - (25 if x.title else 15)
        self.lines((self._across(value) for value, _label in y.ticks), RULE, 0.4)
        self.lines([self._across(y.low)], LAUNCH)
        for value, label in y.ticks:
            self.text((self.left - 4, self.at(x.low, value)[1]), label, "end")
        for value, label in x.ticks:
            self.text((self.at(value, y.low)[0], self.bottom + 8), label, "middle")
        if x.title:
            self.text(((self.left + self.right) / 2, self.bottom + 19), x.title, "middle")

    def at(self, x: float, y: float) -> Point:
        return (
            self.left + self._x.share(x) * (self.right - self.left),
            self.bottom - self._y.share(y) * (self.bottom - self.top),
        )

    def _across(self, y: float) -> list[Point]:
        return [self.at(self._x.low, y), self.at(self._x.high, y)]

    def curve(
        self,
        xs: Iterable[float],
        ys: Iterable[float | None],
        colour: str,
        width: float = 1.3,
        dash: str = "",
    ) -> None:
        """A line that breaks where a value is absent."""
        points = [None if y is None else self.at(x, y) for x, y in zip(xs, ys, strict=True)]
        runs = [list(filter(None, run)) for known, run in groupby(points, bool) if known]
        self.lines((run for run in runs if len(run) > 1), colour, width, dash)

    def levels(self, levels: Iterable[tuple[float, str, str]]) -> None:
        """Dashed lines across, as (value, label, colour), named in the right margin."""
        floor = math.inf
        for value, label, colour in sorted(levels):
            self.lines([self._across(value)], colour, 0.7, "2.5 2")
            floor = min(self.at(self._x.low, value)[1], floor - 7.5)
            self.text((self.right + 4, floor), label)

    def gap(self, x: float, one: float, other: float, label: str) -> None:
        """Mark the distance between two curves, and name it where there is room."""
        upper, lower = self.at(x, max(one, other)), self.at(x, min(one, other))
        self.lines([[upper, lower]], INK, 0.9)
        for end in (upper, lower):
            self.dot(end, 1.5, INK)
        if lower[0] + text_width(label) + 8 < self.right and lower[1] + 12 < self.bottom:
            self.text((lower[0] + 4, lower[1] + 6), label, "start", INK, bold=True)
        else:
            at = (max(upper[0] - 4, self.left + text_width(label)), max(upper[1] - 6, 4))
            self.text(at, label, "end", INK, bold=True)
