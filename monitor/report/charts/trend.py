"""A figure over the months."""

import math

from monitor import months
from monitor.language import _
from monitor.report.charts.canvas import LAUNCH, LIGHTS, MUTED, NOW, Canvas, Point
from monitor.report.charts.plot import Axis, Plot, axis_over
from monitor.result import Evaluation
from monitor.result.checks import Area, Light, TrendPoint

_MONTHS_IN_CHART = 36
_MONTHS_IN_SPARKLINE = 12


def _calendar(evaluation: Evaluation, length: int) -> dict[str, TrendPoint | None]:
    """Months without a run keep their place, so that time runs evenly."""
    points = {point.month: point for point in (*evaluation.trend, evaluation.point)}
    first = months.shift(evaluation.month, 1 - length)
    return {month: points.get(month) for month in months.between(first, evaluation.month)}


def _values(evaluation: Evaluation, measure: str, length: int) -> dict[str, float | None]:
    calendar = _calendar(evaluation, length).items()
    return {month: getattr(point, measure) if point else None for month, point in calendar}


def line(
    evaluation: Evaluation, measure: str, launch: float | None = None, check: str | None = None
) -> str | None:
    """A field of `TrendPoint`, with launch's value and a check's limits. None without a trend."""
    series = _values(evaluation, measure, _MONTHS_IN_CHART)
    known = [month for month, value in series.items() if value is not None]
    if len(known) < 2:
        return None
    shown = months.between(known[0], evaluation.month)
    values = [series[month] for month in shown]
    words = {"amber": _("amber"), "red": _("red"), "cautious": _("amber")}
    levels = [
        (limit, words[name], LIGHTS.get(name, LIGHTS["amber"]))
        for name, limit in evaluation.about.thresholds.get(check or "", {}).items()
    ]
    if launch is not None:
        levels.append((launch, _("launch"), MUTED))
    heights = [value for value in values if value is not None] + [level[0] for level in levels]
    # Room around the values, or a flat line's noise would fill the chart.
    floor = 0 if measure in ("score_psi", "ks_distance") else max(min(heights) - 0.04, 0)
    last = len(shown) - 1
    ticks = [(index, shown[index]) for index in range(last, -1, -math.ceil(len(shown) / 5))]
    y = axis_over([floor, max(heights) * 1.02])
    plot = Plot(Axis(-last * 0.03, last * 1.03, ticks), y, right_margin=27)
    plot.levels(levels)
    plot.curve(range(len(shown)), values, NOW)
    for index, value in enumerate(values):
        if value is not None:
            plot.dot(plot.at(index, value), 2.6 if index == last else 1.4, NOW)
    return plot.uri()


def sparkline(evaluation: Evaluation, area: Area, measure: str) -> str:
    """A year of an area's figure, over a row of its lights."""
    canvas, step = Canvas(102, 26), 8.5
    series = _values(evaluation, measure, _MONTHS_IN_SPARKLINE).values() if measure else ()
    known = [(index, value) for index, value in enumerate(series) if value is not None]
    if len(known) > 1:
        low, high = min(value for _i, value in known), max(value for _i, value in known)
        least = evaluation.about.thresholds.get("score_psi", {}).get("amber", 0.1)
        span = max(high - low, least if measure == "score_psi" else high * 0.3) or 1
        points = [((i + 0.5) * step, 9 - 13 * (v - (low + high) / 2) / span) for i, v in known]
        canvas.lines([points], NOW, 1)
        canvas.dot(points[-1], 1.8, NOW)
    level = 22.5 if len(known) > 1 else 13
    for index, point in enumerate(_calendar(evaluation, _MONTHS_IN_SPARKLINE).values()):
        _mark(canvas, ((index + 0.5) * step, level), point.lights.get(area) if point else None)
    return canvas.uri()


def _mark(canvas: Canvas, at: Point, light: Light | None) -> None:
    """The shapes that stand beside a light's word."""
    x, y = at
    match light:
        case "green":
            canvas.dot(at, 2.3, LIGHTS[light])
        case "amber":
            canvas.shape([(x - 2.8, y + 2.3), (x + 2.8, y + 2.3), (x, y - 2.6)], LIGHTS[light])
        case "red":
            canvas.box(x - 2.3, y - 2.3, 4.6, 4.6, LIGHTS[light])
        case "insufficient":
            canvas.dot(at, 2.3, LIGHTS[light])
            canvas.dot(at, 1.5, "#fff")
        case "not_due":
            canvas.box(x - 2, y - 0.5, 4, 1, LAUNCH)
        case None:
            canvas.dot(at, 0.5, LAUNCH)
