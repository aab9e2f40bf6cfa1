"""One map of a terrain: launch, now and the change, side by side.

Range cells are launch quantiles, so each gets the same room and the ticks name their edges.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby, pairwise
from statistics import fmean

from monitor.language import _
from monitor.report import formats
from monitor.report.charts import contours, shading
from monitor.report.charts.canvas import FULL_WIDTH, INK, LAUNCH, Canvas, Point, text_width
from monitor.report.charts.contours import Span
from monitor.report.charts.plot import share_label
from monitor.report.charts.shading import Shading
from monitor.result.terrain import Cell, Grid, MapName, Surface, Terrain

Region = tuple[range, range]  # indexes into a surface's x cells and y cells

_HEIGHT = 98
_TOP = 12
_BETWEEN_PANELS = 12
_BESIDE_STRIP = 2.5
_LINE = 7.5  # the room that a label needs across its line


def draw(
    terrain: Terrain,
    surface: Surface,
    name: MapName,
    higher_is_safer: bool = True,
    outline: Region | None = None,
) -> str:
    """`higher_is_safer` matters only to a map in points."""
    heights = surface.maps[name]
    grids = [heights.launch, heights.now, heights.diff]
    x_cells, y_cells, x_name, y_name = surface.x_cells, surface.y_cells, terrain.x, terrain.y
    if _named(x_cells) > max(_named(y_cells), 2):  # names read best down the side
        x_cells, y_cells, x_name, y_name = y_cells, x_cells, y_name, x_name
        grids = [[list(column) for column in zip(*grid, strict=True)] for grid in grids]
        outline = outline and (outline[1], outline[0])

    height = max(_HEIGHT, _named(y_cells) * _LINE + (40 if _ranges(y_cells) else 0))
    bottom = _TOP + height
    rows = [(bottom - start, bottom - end) for start, end in _spans(y_cells, height)]
    y_labels = _labels(y_cells, rows, across=False)
    left = max([38, *(text_width(label) + 16 for _at, label in y_labels)])
    width = (FULL_WIDTH - left - 2 * _BETWEEN_PANELS - 6) / 3
    spans = _spans(x_cells, width)
    x_labels = _labels(x_cells, spans, across=True)
    upright = _too_wide(x_cells, spans)
    foot = bottom + max([11, *(text_width(label) + 5 for label in upright)])

    canvas = Canvas(FULL_WIDTH, foot + 29)
    canvas.text((4, _TOP + height / 2), formats.shorten(y_name, 26), "middle", INK, upright=True)
    for at, label in y_labels:
        canvas.text((left - 3, at), label, "end")
    level, change = _shadings(surface, name, higher_is_safer)
    starts = [left + index * (width + _BETWEEN_PANELS) for index in range(3)]
    titles = (_("Launch"), _("Now"), _("Now − launch"))
    for start, title, grid, shade in zip(
        starts, titles, grids, (level, level, change), strict=True
    ):
        columns = [(start + low, start + high) for low, high in spans]
        canvas.text((start, 5), title, colour=INK, bold=True)
        _fill(canvas, grid, columns, rows, shade)
        _contour(canvas, grid, (x_cells, y_cells), columns, rows, shade)
        if outline:
            _outline(canvas, outline, columns, rows)
        for at, label in x_labels:
            if label in upright:
                canvas.text((start + at, bottom + 3), label, "end", upright=True)
            else:
                canvas.text((start + at, bottom + 6.5), label, "middle")
    canvas.text((starts[1] + width / 2, foot + 4), formats.shorten(x_name, 60), "middle", INK)
    _key(canvas, (starts[0] + (width + _BETWEEN_PANELS) / 2, foot + 13), width, level, name)
    _key(canvas, (starts[2], foot + 13), width, change, name)
    return canvas.uri()


def is_blank(surface: Surface, name: MapName) -> bool:
    heights = surface.maps[name]
    return all(value is None for row in heights.now for value in row)


def _shadings(surface: Surface, name: MapName, higher_is_safer: bool) -> tuple[Shading, Shading]:
    """One for launch and now, and one for the change."""
    heights = surface.maps[name]
    both = [heights.launch, heights.now]
    red_above, red_below = shading.SAFER_TO_RISKIER, shading.SAFER_TO_RISKIER[::-1]
    if name == "coverage":
        level = shading.levels(both, shading.COVERAGE)
        return level, shading.around_zero([heights.diff], shading.FEWER_TO_MORE, _mean(both))
    if name == "points":
        level = shading.levels(both, shading.RISK[::-1] if higher_is_safer else shading.RISK)
        colours = red_below if higher_is_safer else red_above
        return level, shading.around_zero(
            [heights.diff], colours, level.bounds[2] - level.bounds[0]
        )
    rates = [
        grid
        for other, rate in surface.maps.items()
        if other in ("predicted", "actual")
        for grid in (rate.launch, rate.now)
    ]
    if name == "gap":
        shared = shading.around_zero([*both, heights.diff], red_below, _mean(rates) / 2)
        return shared, shared
    level = shading.levels(rates, shading.RISK)
    return level, shading.around_zero([heights.diff], red_above, _mean(rates) / 2)


def _mean(grids: Sequence[Grid]) -> float:
    return fmean([cell for grid in grids for row in grid for cell in row if cell] or [0])


def _ranges(cells: Sequence[Cell]) -> list[int]:
    return [index for index, cell in enumerate(cells) if cell.kind == "range"]


def _named(cells: Sequence[Cell]) -> int:
    return len(cells) - len(_ranges(cells))


def _spans(cells: Sequence[Cell], length: float) -> list[Span]:
    """Where each cell starts and ends. A strip stands apart, and is wide enough for its label."""
    gaps = [0, *(_BESIDE_STRIP * (one.kind != other.kind) for one, other in pairwise(cells))]
    room, ranges = length - sum(gaps), len(_ranges(cells))
    strip = room / len(cells)
    if ranges and _named(cells) * _LINE < room * 0.85:
        strip = min(max(strip, _LINE), 16)
    step = (room - strip * _named(cells)) / max(ranges, 1)
    spans, end = [], 0.0
    for cell, gap in zip(cells, gaps, strict=True):
        start = end + gap
        end = start + (step if cell.kind == "range" else strip)
        spans.append((start, end))
    return spans


def _name(cell: Cell) -> str:
    return formats.shorten(cell.label, 18)


def _too_wide(cells: Sequence[Cell], spans: Sequence[Span]) -> set[str]:
    return {
        _name(cell)
        for cell, (start, end) in zip(cells, spans, strict=True)
        if cell.kind != "range" and text_width(_name(cell)) > end - start
    }


def _labels(cells: Sequence[Cell], spans: Sequence[Span], across: bool) -> list[tuple[float, str]]:
    """Names of strips, then as many edges of ranges as have room."""
    placed: list[tuple[float, str, float]] = []

    def place(at: float, label: str, size: float) -> None:
        if all(abs(at - other) >= (size + taken) / 2 - 0.1 for other, _label, taken in placed):
            placed.append((at, label, size))

    upright = _too_wide(cells, spans)
    for cell, span in zip(cells, spans, strict=True):
        if cell.kind != "range":
            flat = across and _name(cell) not in upright
            place(fmean(span), _name(cell), text_width(_name(cell)) if flat else _LINE - 1)
    for index in _ranges(cells):
        if (edge := cells[index].high) is not None:
            label = formats.brief(edge)
            place(spans[index][1], label, text_width(label) + 12 if across else 15)
    return [(at, label) for at, label, _size in placed]


def _fill(
    canvas: Canvas, grid: Grid, columns: Sequence[Span], rows: Sequence[Span], shade: Shading
) -> None:
    """A run of cells is one thick stroke, which costs WeasyPrint far less than rectangles."""
    strokes: dict[tuple[str, float], list[list[Point]]] = defaultdict(list)
    slashes = []
    for values, (low, high) in zip(grid, rows, strict=True):
        middle, last_end = (low + high) / 2, None
        colours = [None if value is None else shade.colour(value) for value in values]
        for colour, run in groupby(zip(colours, columns, strict=True), lambda cell: cell[0]):
            last_end = None
            for _colour, (start, end) in run:
                if colour is None:
                    reach = min(end - start, low - high, 6) / 4
                    centre = (start + end) / 2
                    slashes.append(
                        [(centre - reach, middle + reach), (centre + reach, middle - reach)]
                    )
                    continue
                # Neighbours overlap a little, or viewers draw hairlines between them.
                lines = strokes[colour, round(low - high + 0.3, 2)]
                if start == last_end:
                    lines[-1][1] = (end + 0.2, middle)
                else:
                    lines.append([(start, middle), (end + 0.2, middle)])
                last_end = end
    canvas.lines(slashes, LAUNCH, 0.4)
    for (colour, thickness), lines in strokes.items():
        canvas.lines(lines, colour, thickness)
    canvas.lines([_corners(columns, rows)], LAUNCH, 0.3)


def _contour(
    canvas: Canvas,
    grid: Grid,
    cells: tuple[Sequence[Cell], Sequence[Cell]],
    columns: Sequence[Span],
    rows: Sequence[Span],
    shade: Shading,
) -> None:
    across, up = map(_ranges, cells)
    block = [[grid[y][x] for x in across] for y in up]
    spans = [columns[x] for x in across], [rows[y] for y in up]
    canvas.lines(contours.trace(block, *spans, shade.contours), INK, 0.35)


def _corners(columns: Sequence[Span], rows: Sequence[Span]) -> list[Point]:
    left, right, bottom, top = columns[0][0], columns[-1][1], rows[0][0], rows[-1][1]
    return [(left, bottom), (right, bottom), (right, top), (left, top), (left, bottom)]


def _outline(canvas: Canvas, region: Region, columns: Sequence[Span], rows: Sequence[Span]) -> None:
    corners = _corners([columns[x] for x in region[0]], [rows[y] for y in region[1]])
    canvas.lines([corners], "#fff", 2.6)
    canvas.lines([corners], INK, 1.2)


def _key(canvas: Canvas, at: Point, width: float, shade: Shading, name: MapName) -> None:
    x, y = at
    step = width / len(shade.colours)
    for index, colour in enumerate(shade.colours):
        canvas.box(x + index * step, y, step + 0.2, 4.5, colour)
    labels = [(formats.brief if name == "points" else share_label)(b) for b in shade.bounds]
    crowded = max(map(text_width, labels)) > step - 1
    for index, label in enumerate(labels):
        if not crowded or index in (0, len(labels) - 1):
            canvas.text((x + (index + 1) * step, y + 10.5), label, "middle")
