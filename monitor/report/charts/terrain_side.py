"""One side of a terrain: where its cells lie, and their labels.

Ranges are launch quantiles, so each gets the same room and the ticks name their edges.
"""

from collections.abc import Sequence
from itertools import groupby, pairwise
from statistics import fmean

from monitor.report import formats
from monitor.report.charts.canvas import text_width
from monitor.result.terrain import Cell

Span = tuple[float, float]  # where a cell starts and ends

LINE = 7.5  # the room that a label needs across its line
_BESIDE_STRIP = 3


def named(cells: Sequence[Cell]) -> int:
    """How many cells are strips or categories."""
    return sum(cell.kind != "range" for cell in cells)


def drawn_order(cells: Sequence[Cell]) -> list[int]:
    """A strip such as zero goes before the ranges, where a reader looks for it."""
    first_edge = next((cell.high for cell in cells if cell.kind == "range"), None)

    def is_tied_low(cell: Cell) -> bool:
        if cell.kind != "value" or cell.low is None or first_edge is None:
            return False
        return cell.low <= first_edge

    return sorted(range(len(cells)), key=lambda index: not is_tied_low(cells[index]))


class Side:
    """`spans` follows the order of `cells`, and counts from the side's low end."""

    def __init__(self, cells: Sequence[Cell], length: float) -> None:
        self.cells = cells
        self.ranges = [index for index, cell in enumerate(cells) if cell.kind == "range"]
        order = drawn_order(cells)
        blocks = [list(run) for _kind, run in groupby(order, lambda index: cells[index].kind)]
        room, strips = length - _BESIDE_STRIP * (len(blocks) - 1), named(cells)
        strip = room / len(cells)
        if self.ranges and strips * LINE < room * 0.85:
            strip = min(max(strip, LINE), 11)
        step = (room - strip * strips) / max(len(self.ranges), 1)
        spans, end = {}, 0.0
        for block in blocks:
            for index in block:
                start, end = end, end + (step if index in self.ranges else strip)
                spans[index] = start, end
            end += _BESIDE_STRIP
        self.spans: list[Span] = [spans[index] for index in range(len(cells))]
        self.blocks: list[Span] = [(spans[block[0]][0], spans[block[-1]][1]) for block in blocks]

    def extents(self, spans: Sequence[Span]) -> list[Span]:
        """Where spans that are counted in cells lie. Those that meet on the page are joined."""
        pieces = sorted(
            (start + (end - start) * max(low - i, 0), start + (end - start) * min(high - i, 1))
            for low, high in spans
            for i, (start, end) in enumerate(self.spans)
            if low < i + 1 and i < high
        )
        joined: list[Span] = []
        for start, end in pieces:
            meets = joined and start - joined[-1][1] < _BESIDE_STRIP + 0.01
            joined.append((joined.pop()[0] if meets else start, end))
        return joined

    def _names(self) -> list[tuple[float, str]]:
        return sorted(
            (fmean(span), formats.shorten(cell.label, 20))
            for cell, span in zip(self.cells, self.spans, strict=True)
            if cell.kind != "range"
        )

    def _edges(self) -> list[tuple[float, str]]:
        highs = ((self.spans[index][1], self.cells[index].high) for index in self.ranges)
        return [(at, formats.brief(high)) for at, high in highs if high is not None]

    def labels_beside(self) -> list[tuple[float, str]]:
        names = [(at, name, LINE - 1) for at, name in self._names()]
        return _with_room(names + [(at, edge, 14) for at, edge in self._edges()])

    def labels_below(self) -> tuple[list[tuple[float, str]], list[tuple[float, str]]]:
        """Those that lie flat, and the names that have room only upright."""
        names, length = self._names(), self.blocks[-1][1]
        reaches = [(at - text_width(n) / 2, at + text_width(n) / 2) for at, n in names]
        flat = all(one[1] + 1 < other[0] for one, other in pairwise(reaches)) and all(
            start > -9 and end < length + 9 for start, end in reaches
        )
        placed = _with_room(
            [(at, name, text_width(name) if flat else LINE - 1) for at, name in names]
            + [(at, edge, text_width(edge) + 8) for at, edge in self._edges()]
        )
        upright = [] if flat else [label for label in placed if label in names]
        return [label for label in placed if label not in upright], upright


def _with_room(labels: Sequence[tuple[float, str, float]]) -> list[tuple[float, str]]:
    """Of (place, text, size), those that overlap no earlier one."""
    kept: list[tuple[float, str, float]] = []
    for at, text, size in labels:
        if all(abs(at - other) >= (size + taken) / 2 for other, _text, taken in kept):
            kept.append((at, text, size))
    return [(at, text) for at, text, _size in kept]
