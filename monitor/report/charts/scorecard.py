"""Shifts in points, weights of evidence, and the model terrain."""

from typing import Literal

from monitor.report import formats
from monitor.report.charts import shading
from monitor.report.charts.canvas import FULL_WIDTH, INK, LAUNCH, NOW, Canvas, text_width
from monitor.report.charts.terrain_side import named
from monitor.result.scorecard import ModelTerrain
from monitor.result.terrain import Cell

_WIDTH = FULL_WIDTH / 2 - 9.5
_ROW = 11.5


def around_zero(launch: float | None, now: float | None, most: float, width: float = 100) -> str:
    """Bars from a middle line. With no launch, the one bar fills the height."""
    canvas, middle = Canvas(width, 8), width / 2
    bars = [(0, 3.6, launch, LAUNCH), (4.2, 3.6, now, NOW)]
    for top, height, value, colour in [(1.5, 5, now, NOW)] if launch is None else bars:
        if value:
            length = max(middle * min(abs(value) / most, 1), 0.4)
            canvas.box(middle - length * (value < 0), top, length, height, colour)
    canvas.lines([[(middle, 0), (middle, 8)]], INK, 0.4)
    return canvas.uri()


def terrain(found: ModelTerrain, unit: Literal["pd", "points"], higher_is_safer: bool) -> str:
    """Darker is riskier. Each cell shows its own figure; if they do not fit, every few do."""
    grid = [[height or 0.0 for height in row] for row in getattr(found, unit)]
    x_cells, y_cells, x_name, y_name = found.x_cells, found.y_cells, found.x, found.y
    if named(x_cells) > max(named(y_cells), 3):  # names read best down the side
        x_cells, y_cells, x_name, y_name = y_cells, x_cells, y_name, x_name
        grid = [list(column) for column in zip(*grid, strict=True)]
    row = min(max(_ROW, 80 / len(y_cells)), 600 / len(y_cells))
    beside, below = _labels(y_cells), _labels(x_cells)
    left = max([30, *(text_width(label) + 14 for _at, label in beside)])
    step, bottom = (_WIDTH - left) / len(x_cells), 2 + row * len(y_cells)
    upright = any(text_width(label) > step for _at, label in below)
    foot = bottom + (max(text_width(label) for _at, label in below) + 9 if upright else 16)

    canvas = Canvas(_WIDTH, foot + 5)
    canvas.text((4, bottom / 2), formats.shorten(y_name, 22), "middle", INK, upright=True)
    canvas.text(((left + _WIDTH) / 2, foot), formats.shorten(x_name, 40), "middle", INK)
    for at, label in beside:
        canvas.text((left - 3, bottom - at * row), label, "end")
    for at, label in below:
        place = left + at * step, bottom + (3 if upright else 6.5)
        canvas.text(place, label, "end" if upright else "middle", upright=upright)

    low, high = min(map(min, grid)), max(map(max, grid))
    times, places = (100, int(high < 0.2)) if unit == "pd" else (1, int(high - low < 10))
    every = int(text_width(formats.number(high * times, places)) / (step - 1)) + 1
    colours = shading.RISK[:: -1 if unit == "points" and higher_is_safer else 1]
    for up, heights in enumerate(grid):
        shades = [
            colours[int((h - low) / (high - low or 1) * (len(colours) - 0.001))] for h in heights
        ]
        for across, colour in enumerate(shades):
            x, y = left + across * step, bottom - (up + 1) * row
            canvas.box(x, y, step - 0.5, row - 0.5, colour)
        for across in range(every // 2, len(heights), every):
            middle = left + (across + 0.5) * step, bottom - (up + 0.5) * row
            ink = "#fff" if shades[across] in shading.RISK[-2:] else INK
            canvas.text(middle, formats.number(heights[across] * times, places), "middle", ink)
    return canvas.uri()


def _labels(cells: list[Cell]) -> list[tuple[float, str]]:
    """Places, in cells: a limit between two ranges, a name in the middle of its cell."""
    labels = []
    for index, cell in enumerate(cells):
        if cell.kind != "range" or cell.low is cell.high:
            labels.append((index + 0.5, formats.shorten(cell.label, 18)))
        elif cell.high is not None:
            labels.append((index + 1.0, formats.brief(cell.high)))
    return labels
