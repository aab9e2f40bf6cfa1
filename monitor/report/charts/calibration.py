"""Actual bad rates against predicted ones."""

from monitor.language import _
from monitor.report.charts.canvas import LAUNCH, MUTED, NOW
from monitor.report.charts.plot import Plot, axis_over, share_label
from monitor.result.performance import Performance, Sample


def _rates(sample: Sample) -> list[tuple[float, float, tuple[float, float]]]:
    return [
        (band.predicted_rate, band.bad_rate, band.bad_rate_interval)
        for band in sample.bands
        if band.predicted_rate is not None and band.bad_rate is not None and band.bad_rate_interval
    ]


def by_band(performance: Performance, wide: bool) -> str:
    launch, now = _rates(performance.baseline), _rates(performance)
    x = axis_over([0, *(row[0] for row in launch + now)], share_label, _("Predicted bad rate"))
    tallest = max([x.high, *(row[1] for row in launch + now)])
    # A thin band's interval may reach 100%, and is cut at the top of the chart.
    reach = min(max([tallest, *(row[2][1] for row in now)]), tallest * 1.5)
    y = axis_over([0, reach], share_label)
    plot = Plot(x, y, wide=wide)
    plot.curve([0, x.high], [0, x.high], MUTED, 0.6, "2.5 2")
    for predicted, actual, _interval in launch:
        plot.dot(plot.at(predicted, actual), 2, LAUNCH)
    whiskers = ([plot.at(at, min(end, y.high)) for end in ends] for at, _actual, ends in now)
    plot.lines(whiskers, NOW, 0.6)
    for predicted, actual, _interval in now:
        plot.dot(plot.at(predicted, actual), 2.2, NOW)
    return plot.uri()
