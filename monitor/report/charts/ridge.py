"""A bad rate and its interval, beside the predicted rate, small enough for a table's row."""

from collections.abc import Iterable

from monitor.report.charts.canvas import INK, NOW, RULE, Canvas
from monitor.result.ridges import Figures

_WIDTH, _HEIGHT, _MARGIN = 104, 8, 3


def rate(figures: Figures, beside: Iterable[Figures]) -> str:
    """The scale runs from zero, and is shared with the rows that it stands `beside`."""
    ends = (end for f in beside for end in (*(f.bad_rate_interval or ()), f.predicted_rate or 0))
    scale = (_WIDTH - 2 * _MARGIN) / (max(ends) or 1)
    canvas, middle = Canvas(_WIDTH, _HEIGHT), _HEIGHT / 2
    canvas.lines([[(_MARGIN, middle), (_WIDTH - _MARGIN, middle)]], RULE, 0.6)
    if figures.bad_rate is not None and figures.bad_rate_interval:
        canvas.lines([[(_MARGIN + e * scale, middle) for e in figures.bad_rate_interval]], NOW, 1.1)
        canvas.dot((_MARGIN + figures.bad_rate * scale, middle), 2.2, NOW)
    if figures.predicted_rate is not None:
        at = _MARGIN + figures.predicted_rate * scale
        canvas.lines([[(at, 0), (at, _HEIGHT)]], INK, 0.9)
    return canvas.uri()
