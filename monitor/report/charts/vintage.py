"""Cumulative bad rates by months on book."""

from monitor.language import _
from monitor.report.charts.canvas import LAUNCH, NOW
from monitor.report.charts.plot import Axis, Plot, axis_over, share_label
from monitor.result.early import Vintages


def curves(vintages: Vintages) -> str:
    lines = [cohort.bad_rates for cohort in vintages.cohorts]
    oldest = max(map(len, [vintages.baseline, *lines]))
    x = Axis(0, oldest, [(age, str(age)) for age in range(oldest + 1)], _("Months on book"))
    highest = max(rate for line in [vintages.baseline, *lines] for rate in line)
    plot = Plot(x, axis_over([0, highest or 0.01], share_label), height=150, wide=True)
    for line in lines:
        plot.curve(range(len(line) + 1), [0, *line], NOW, 0.6)
        plot.dot(plot.at(len(line), line[-1]), 2, NOW)
    plot.curve(range(len(vintages.baseline) + 1), [0, *vintages.baseline], LAUNCH, 2.2)
    return plot.uri()
