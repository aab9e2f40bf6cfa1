"""One map of a terrain: launch, now and the change, side by side."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from monitor.language import _
from monitor.report import formats
from monitor.report.charts import contours, shading
from monitor.report.charts.canvas import FULL_WIDTH, INK, LAUNCH, Canvas, Point, text_width
from monitor.report.charts.shading import Shading
from monitor.report.charts.terrain_side import LINE, Side, Span, named
from monitor.result.terrain import Grid, MapName, Surface, Terrain

# Every x span by every y span, counted in a surface's cells: cell i runs from i to i + 1.
Region = tuple[Sequence[Span], Sequence[Span]]

_HEIGHT = 106  # four maps, their heading and the guide fill a page
_TOP = 11
_BETWEEN_PANELS = 15


def draw(
    terrain: Terrain,
    surface: Surface,
    name: MapName,
    higher_is_safer: bool = True,
    outlines: Sequence[Region] = (),
) -> str:
    """`higher_is_safer` matters only to a map in points."""
    heights = surface.maps[name]
    grids = [heights.launch, heights.now, heights.diff]
    x_cells, y_cells, x_name, y_name = surface.x_cells, surface.y_cells, terrain.x, terrain.y
    if named(x_cells) > max(named(y_cells), 3):  # names read best down the side
        x_cells, y_cells, x_name, y_name = y_cells, x_cells, y_name, x_name
        grids = [[list(column) for column in zip(*grid, strict=True)] for grid in grids]
        outlines = [(up, across) for across, up in outlines]

    for_ranges = 20 if named(y_cells) < len(y_cells) else 4
    height = max(_HEIGHT, named(y_cells) * LINE + for_ranges)
    bottom, y = _TOP + height, Side(y_cells, height)
    beside = y.labels_beside()
    left = max([41, *(text_width(label) + 16 for _at, label in beside)])
    width = (FULL_WIDTH - left - 2 * _BETWEEN_PANELS - 9) / 3
    x = Side(x_cells, width)
    flat, upright = x.labels_below()
    foot = bottom + max([15, *(text_width(label) + 8 for _at, label in upright)])

    canvas = Canvas(FULL_WIDTH, foot + 15)
    canvas.text((4, _TOP + height / 2), formats.shorten(y_name, 26), "middle", INK, upright=True)
    for at, label in beside:
        canvas.text((left - 3, bottom - at), label, "end")
    level, change = shading.of_map(surface, name, higher_is_safer)
    starts = [left + index * (width + _BETWEEN_PANELS) for index in range(3)]
    titles, shades = (_("Launch"), _("Now"), _("Now − launch")), (level, level, change)
    for start, title, grid, shade in zip(starts, titles, grids, shades, strict=True):
        panel = _Panel(canvas, x, y, start, bottom)
        canvas.text((start, 4.5), title, colour=INK, bold=True)
        panel.fill(grid, shade)
        panel.contour(grid, shade)
        for region in outlines:
            panel.outline(region)
        for at, label in flat:
            canvas.text((start + at, bottom + 6.5), label, "middle")
        for at, label in upright:
            canvas.text((start + at, bottom + 3), label, "end", upright=True)
    canvas.text((left + width / 2, foot + 2), formats.shorten(x_name, 30), "middle", INK)
    _key(canvas, (starts[1], foot), width, level)
    _key(canvas, (starts[2], foot), width, change)
    return canvas.uri()


@dataclass(frozen=True)
class _Panel:
    canvas: Canvas
    x: Side
    y: Side
    left: float
    bottom: float

    def _at(self, across: float, up: float) -> Point:
        return self.left + across, self.bottom - up

    def _corners(self, across: Span, up: Span) -> list[Point]:
        (left, right), (low, high) = across, up
        corners = (left, low), (right, low), (right, high), (left, high), (left, low)
        return [self._at(*corner) for corner in corners]

    def fill(self, grid: Grid, shade: Shading) -> None:
        """A run of cells is one thick stroke, which costs WeasyPrint far less than rectangles."""
        strokes: dict[tuple[str, float], list[list[Point]]] = defaultdict(list)
        slashes = []
        for values, (low, high) in zip(grid, self.y.spans, strict=True):
            middle = (low + high) / 2
            for value, (start, end) in zip(values, self.x.spans, strict=True):
                if value is None:
                    centre, reach = (start + end) / 2, min(end - start, high - low, 7) / 4
                    slashes.append([self._at(centre + d, middle + d) for d in (-reach, reach)])
                    continue
                # Neighbours overlap a little, or viewers draw hairlines between them.
                runs = strokes[shade.colour(value), round(high - low + 0.3, 2)]
                if runs and runs[-1][1] == self._at(start + 0.2, middle):
                    runs[-1][1] = self._at(end + 0.2, middle)
                else:
                    runs.append([self._at(start, middle), self._at(end + 0.2, middle)])
        self.canvas.lines(slashes, LAUNCH, 0.4)
        for (colour, thickness), runs in strokes.items():
            self.canvas.lines(runs, colour, thickness)
        frames = (self._corners(across, up) for across in self.x.blocks for up in self.y.blocks)
        self.canvas.lines(frames, LAUNCH, 0.3)

    def contour(self, grid: Grid, shade: Shading) -> None:
        block = [[grid[row][column] for column in self.x.ranges] for row in self.y.ranges]
        columns, rows = ([side.spans[index] for index in side.ranges] for side in (self.x, self.y))
        lines = contours.trace(block, columns, rows, shade.bounds)
        self.canvas.lines(([self._at(*point) for point in line] for line in lines), INK, 0.4)

    def outline(self, region: Region) -> None:
        columns, rows = region
        boxes = [self._corners(x, y) for x in self.x.extents(columns) for y in self.y.extents(rows)]
        self.canvas.lines(boxes, "#fff", 2.6)
        self.canvas.lines(boxes, INK, 1.2)


def _key(canvas: Canvas, at: Point, width: float, shade: Shading) -> None:
    x, y = at
    step = width / len(shade.colours)
    for index, colour in enumerate(shade.colours):
        canvas.box(x + index * step, y, step + 0.2, 4.5, colour)
    labels = [formats.brief(bound * (100 if shade.unit else 1)) for bound in shade.bounds]
    crowded = max(map(text_width, labels)) > step - 1
    for index, label in enumerate(labels):
        if not crowded or index in (0, len(labels) - 1):
            canvas.text((x + (index + 1) * step, y + 10.5), label, "middle")
    canvas.text((x + width, y + 10.5), shade.unit, "end")
