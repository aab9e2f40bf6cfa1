"""The bad rate that each approval rate brings."""

from monitor.language import _
from monitor.report.charts.canvas import LAUNCH, NOW
from monitor.report.charts.plot import Plot, axis_over, share_axis, share_label
from monitor.result.decisions import Outcomes


def curve(now: Outcomes, launch: Outcomes | None) -> str:
    sides = [(side, colour) for side, colour in ((launch, LAUNCH), (now, NOW)) if side]
    rates = [rate for side, _colour in sides for rate in side.trade_off.bad_rates]
    rates += [side.confusion.passed_bad_rate or 0 for side, _colour in sides]
    y = axis_over([0, max(rates) or 0.01], share_label)
    plot = Plot(share_axis(_("Share of these loans approved, safest first")), y)
    for side, colour in sides:
        plot.curve(side.trade_off.approval_rates, side.trade_off.bad_rates, colour)
        if (rate := side.confusion.passed_bad_rate) is not None:
            plot.dot(plot.at(side.confusion.pass_rate, rate), 2.6, colour)
    return plot.uri()
