"""Bars that sit in the rows of a table."""

from monitor.report.charts.canvas import INK, LAUNCH, LIGHTS, NOW, Canvas
from monitor.result.checks import Check


def pair(launch: float | None, now: float | None, most: float, width: float = 130) -> str:
    canvas = Canvas(width, 8)
    for top, value, colour in ((0, launch, LAUNCH), (4.2, now, NOW)):
        if value:
            canvas.box(0, top, max(width * value / most, 0.4), 3.6, colour)
    return canvas.uri()


def against_limits(check: Check, width: float = 110) -> str:
    """A value beside its amber and red lines. Far past red, the bar ends in an arrow."""
    canvas = Canvas(width, 8)
    if check.value is not None and check.amber and check.red:
        scale = width / (check.red * 1.6)
        colour = LAUNCH if check.status == "green" else LIGHTS[check.status]
        end = max(min(check.value * scale, width - 4), 0.4)
        canvas.box(0, 1.5, end, 5, colour)
        if check.value * scale > end:
            canvas.shape([(end - 0.2, 0), (width, 4), (end - 0.2, 8)], colour)
        canvas.lines(([(x * scale, 0), (x * scale, 8)] for x in (check.amber, check.red)), INK, 0.4)
    return canvas.uri()
