"""A model's figures over the months, with its limits as they stood and its changes marked."""

import math
from base64 import b64decode
from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup

from monitor import months
from monitor.report.charts.canvas import INK, LIGHTS, NOW
from monitor.report.charts.plot import Axis, Plot, axis_over
from monitor.result.checks import Check, Summary
from monitor.result.governance import Change
from monitor.store.runs import Run

_TITLES = {
    "score_psi": "Score PSI",
    "feature_psi": "Largest feature PSI",
    "ks": "KS of matured loans",
    "calibration": "Actual over expected bads",
}


@dataclass(frozen=True)
class Mark:
    number: int
    change: Change
    month: str | None  # the first whose newest result was made under it


@dataclass(frozen=True)
class Trend:
    title: str
    svg: Markup


def marks(changes: Sequence[Change], newest: Sequence[Run]) -> list[Mark]:
    def first_month(change: Change) -> str | None:
        field = "baseline_version" if change.kind == "baseline" else "model_version"
        return next((run.month for run in newest if run.record_json[field] >= change.version), None)

    return [Mark(number, change, first_month(change)) for number, change in enumerate(changes, 1)]


def draw(summaries: dict[str, Summary], marked: Sequence[Mark]) -> list[Trend]:
    """A chart for each figure that at least two months have."""
    calendar = months.between(min(summaries), max(summaries)) if summaries else []
    found = []
    for measure, title in _TITLES.items():
        checks = [_largest(summaries.get(month), measure) for month in calendar]
        values = [check.value if check else None for check in checks]
        if measure == "ks":
            values = [summaries[m].point.ks if m in summaries else None for m in calendar]
        if sum(value is not None for value in values) > 1:
            found.append(Trend(title, _chart(calendar, values, checks, marked, "psi" in measure)))
    return found


def _largest(summary: Summary | None, name: str) -> Check | None:
    made = [c for c in summary.checks if c.name == name and c.value is not None] if summary else []
    return max(made, key=lambda check: check.value or 0, default=None)


def _chart(
    calendar: list[str],
    values: list[float | None],
    checks: list[Check | None],
    marked: Sequence[Mark],
    from_zero: bool,
) -> Markup:
    limits = {
        "amber": [check.amber if check else None for check in checks],
        "red": [check.red if check else None for check in checks],
    }
    heights = [each for line in (values, *limits.values()) for each in line if each is not None]
    last = len(calendar) - 1
    ticks = [(index, calendar[index]) for index in range(last, -1, -math.ceil(len(calendar) / 5))]
    floor = 0 if from_zero else max(min(heights) - 0.04, 0)
    y = axis_over([floor, max(heights) * 1.08])
    plot = Plot(Axis(-0.5, last + 0.5, ticks), y, right_margin=14)
    edges = [index + side for index in range(last + 1) for side in (-0.5, 0.5)]
    for level, line in limits.items():
        steps = [limit for limit in line for _side in range(2)]
        plot.curve(edges, steps, LIGHTS[level], 0.7, "2.5 2")
    for month in dict.fromkeys(mark.month for mark in marked):
        across = calendar.index(month) - 0.5 if month else last + 0.5
        top, numbers = plot.at(across, y.high), [m.number for m in marked if m.month == month]
        plot.lines([[top, plot.at(across, y.low)]], INK, 0.6)
        plot.dot(top, 5.5, INK)
        plot.text(top, f"{numbers[0]}{'+' if numbers[1:] else ''}", "middle", "#fff", bold=True)
    plot.curve(range(last + 1), values, NOW)
    for index, value in enumerate(values):
        if value is not None:
            plot.dot(plot.at(index, value), 2.4 if index == last else 1.3, NOW)
    # Inline, since an image cannot use the page's font. The canvas has escaped its text.
    return Markup(b64decode(plot.uri().partition(",")[2]).decode())
