"""The score's distribution, at launch and now."""

from monitor.language import _
from monitor.report import formats
from monitor.report.charts.canvas import LAUNCH, NOW
from monitor.report.charts.plot import Plot, axis_over, share_axis, share_label
from monitor.result.stability import ScoreDrift


def cumulative(score: ScoreDrift, unit: str, wide: bool) -> str | None:
    rows = list(zip(score.scores, score.baseline_cdf, score.current_cdf, strict=True))
    # An outlier must not stretch the axis.
    inner = [row for row in rows if max(row[1:]) >= 0.005 and min(row[1:]) <= 0.995]
    rows = inner if len(inner) > 10 else rows
    if not rows:
        return None
    scores, launch, now = zip(*rows, strict=True)
    x = axis_over(scores, share_label if unit == "pd" else formats.brief)
    plot = Plot(x, share_axis(), wide=wide)
    for shares, colour in ((launch, LAUNCH), (now, NOW)):
        if len(rows) > 30:
            plot.curve(scores, shares, colour)
        else:  # a few grades: nothing lies between them
            steps = [0, *(share for share in shares for _twice in range(2))]
            plot.curve([*sorted(scores * 2), x.high], steps, colour)
    widest = max(rows, key=lambda row: abs(row[1] - row[2]))
    plot.gap(*widest, _("KS distance {value}").format(value=formats.number(score.ks_distance, 3)))
    return plot.uri()
