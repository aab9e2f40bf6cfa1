"""How well the score separates goods from bads."""

from monitor.language import _
from monitor.report.charts.canvas import LAUNCH, NOW, RULE
from monitor.report.charts.plot import Plot, share_axis
from monitor.report.formats import number
from monitor.result.performance import Performance

_HEIGHT = 150


def ks(performance: Performance) -> str:
    plot = Plot(share_axis(_("Loans, riskiest first")), share_axis(), _HEIGHT)
    for curve, colour in ((performance.baseline.curve, LAUNCH), (performance.curve, NOW)):
        if curve:
            plot.curve([0, *curve.loans], [0, *curve.bads], colour)
            plot.curve([0, *curve.loans], [0, *curve.goods], colour, 1, "3 2")
    if curve := performance.curve:
        rows = zip(curve.loans, curve.bads, curve.goods, strict=True)
        widest = max(rows, key=lambda row: abs(row[1] - row[2]))
        plot.gap(*widest, _("KS {value}").format(value=number(performance.ks, 3)))
    return plot.uri()


def roc(performance: Performance) -> str:
    plot = Plot(share_axis(_("Goods turned away")), share_axis(), _HEIGHT)
    plot.curve([0, 1], [0, 1], RULE, 0.8)
    for curve, colour in ((performance.baseline.curve, LAUNCH), (performance.curve, NOW)):
        if curve:
            plot.curve([0, *curve.goods], [0, *curve.bads], colour)
    return plot.uri()
