"""Whether as many loans arrived as usual."""

from collections.abc import Sequence
from statistics import median

from scipy.special import pdtr

from monitor import months
from monitor.analysis.lights import untested
from monitor.language import _
from monitor.result.checks import Check, Light, Summary
from monitor.spec import Spec

LOOK_BACK_MONTHS = 6
MIN_MONTHS = 3
CHANCE = 0.001  # a tiny book's quiet month is not a collapse


def volume(spec: Spec, month: str, loans: float, rows: int, earlier: Sequence[Summary]) -> Check:
    if spec.lending_ended and month > spec.lending_ended:
        return untested("volume", "data", "not_due", _("Lending has ended."))
    limit = spec.thresholds.volume.amber
    if not rows:
        why = _("No loans arrived for this month.")
        return Check(name="volume", area="data", value=0, status="red", why=why, amber=limit)
    since = months.shift(month, -LOOK_BACK_MONTHS)
    # A month without loans says nothing of the usual volume, and would hide a lasting collapse.
    recent = [run.point.loans for run in earlier if run.point.month >= since and run.point.loans]
    if len(recent) < MIN_MONTHS:
        why = _("The usual volume is not known until three recent months have been run.")
        return untested("volume", "data", "not_due", why)
    usual = median(recent)
    ratio, p_value = loans / usual, float(pdtr(rows, usual * rows / loans))
    status: Light = "green" if ratio >= limit else "amber" if p_value < CHANCE else "insufficient"
    why = (
        _("Volume was {loans:,.0f} against the usual {usual:,.0f}, but that could be chance.")
        if status == "insufficient"
        else _("Volume was {loans:,.0f}, which is {ratio:.0%} of the usual {usual:,.0f} loans.")
    ).format(loans=loans, ratio=ratio, usual=usual)
    return Check(
        name="volume",
        area="data",
        value=ratio,
        status=status,
        why=why,
        p_value=p_value,
        amber=limit,
    )
