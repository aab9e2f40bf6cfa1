"""Each section's finding, in a line. None leaves the section out: it has nothing to show."""

from itertools import pairwise

from monitor.language import _, ngettext
from monitor.report import ridges, summary, wording
from monitor.report.formats import expected, listing, number, percent
from monitor.report.terrains import views
from monitor.result import Evaluation
from monitor.result.performance import Band


def checks(evaluation: Evaluation) -> str:
    lights = [check.status for check in evaluation.checks]
    breached, total = sum(light in wording.BREACHED for light in lights), len(lights)
    if breached:
        return ngettext(
            "{count} of {total} checks is in breach",
            "{count} of {total} checks are in breach",
            breached,
        ).format(count=breached, total=total)
    if lights.count("green") == total:
        return _("Every check is green") if total else _("This run made no checks")
    return _("No check is in breach, but {count} of {total} could not be judged").format(
        count=total - lights.count("green"), total=total
    )


def data(evaluation: Evaluation) -> str:
    features = evaluation.stability.features if evaluation.stability else {}
    if rescaled := [wording.quoted(name) for name, d in features.items() if d.unit_factor]:
        return _("The unit of {features} may have changed").format(features=listing(rescaled, 2))
    used = evaluation.data.used
    if not used:
        return _("No loans were received for {month}").format(month=evaluation.month)
    # A file that spans many months is no finding about this one.
    received = evaluation.data.received - evaluation.data.left_out.get("other_months", 0)
    if used == received:
        return _("Every row received for {month} was used").format(month=evaluation.month)
    return _("{used} of the {received} rows received for {month} were used").format(
        used=number(used), received=number(received), month=evaluation.month
    )


def score(evaluation: Evaluation) -> str | None:
    if evaluation.stability is None or evaluation.stability.score.psi is None:
        return None
    lights = {c.status for c in evaluation.checks if c.name in ("score_psi", "ks_distance")}
    if lights == {"green"}:
        return _("Scores are spread much as they were at launch")
    if lights.isdisjoint(wording.BREACHED):
        return _("There is too little evidence to say whether scores have moved")
    mean = evaluation.stability.score.mean
    if mean is None or mean.current == mean.baseline:
        return _("The spread of scores has changed since launch")
    if (mean.current > mean.baseline) == evaluation.about.higher_is_safer:
        return _("Scores have moved since launch, on average towards lower risk")
    return _("Scores have moved since launch, on average towards higher risk")


def features(evaluation: Evaluation) -> str | None:
    checks = summary.feature_checks(evaluation)
    if all(check.value is None for check in checks):
        return None
    if shifted := [wording.quoted(c.subject or "") for c in summary.shifted_features(evaluation)]:
        return ngettext(
            "{features} has shifted since launch",
            "{features} have shifted since launch",
            len(shifted),
        ).format(features=listing(shifted, 3))
    if all(check.status == "green" for check in checks):
        return _("No feature has shifted past its limit")
    return _("No feature is in breach, but not all could be judged")


def ranking(evaluation: Evaluation) -> str | None:
    now = evaluation.performance
    if now is None or now.ks is None or "ranking" not in evaluation.lights:
        return None
    if evaluation.lights.get("ranking") in wording.BREACHED:
        return _("The model separates goods from bads less well than at launch")
    if evaluation.lights.get("ranking") == "green":
        return _("Separation of goods from bads is within its limits")
    if now.baseline.ks is None:
        return _("KS is {ks}, with no launch figure to hold it against").format(
            ks=number(now.ks, 3)
        )
    return _("KS is {ks} against {launch} at launch, which cannot be judged yet").format(
        ks=number(now.ks, 3), launch=number(now.baseline.ks, 3)
    )


def rank_order(evaluation: Evaluation) -> str | None:
    now = evaluation.performance
    bands = [band for band in now.bands if band.loans] if now and now.bads else []
    if len(bands) < 2:
        return None
    rates = {"first": percent(bands[0].bad_rate), "last": percent(bands[-1].bad_rate)}
    if all((a.bad_rate or 0) > (b.bad_rate or 0) for a, b in pairwise(bands)):
        return _("The bad rate falls band by band, from {first} to {last}").format(**rates)
    if any(_clearly_reversed(a, b) for a, b in pairwise(bands)):
        return _("The order breaks: a safer band has a clearly higher bad rate")
    return _("The bad rate is {first} in the riskiest band and {last} in the safest").format(
        **rates
    )


def _clearly_reversed(riskier: Band, safer: Band) -> bool:
    upper, lower = riskier.bad_rate_interval, safer.bad_rate_interval
    return upper is not None and lower is not None and lower[0] > upper[1]


def calibration(evaluation: Evaluation) -> str | None:
    now = evaluation.performance
    if now is None or now.calibration is None or "calibration" not in evaluation.lights:
        return None
    counts = {"bads": number(now.bads), "expected": expected(now.expected_bads)}
    light = evaluation.lights.get("calibration")
    if light == "green":
        return _("Bads are within limits: {bads} against {expected} expected").format(**counts)
    if light not in wording.BREACHED:
        return _("Bads are {bads} against {expected} expected, which cannot be judged yet").format(
            **counts
        )
    if now.calibration > 1:
        return _("The model understates risk: {bads} bads, {expected} expected").format(**counts)
    return _("The model overstates risk: {bads} bads, {expected} expected").format(**counts)


def terrains(evaluation: Evaluation) -> str | None:
    if alarms := ridges.alarms(evaluation):
        return ngettext(
            "The model misses risk in one region",
            "The model misses risk in {count} regions",
            len(alarms),
        ).format(count=len(alarms))
    if standing := len(ridges.pressing(evaluation)):
        return ngettext(
            "The model is wrong in one region, which is not known to be getting worse",
            "The model is wrong in {count} regions, none known to be getting worse",
            standing,
        ).format(count=standing)
    if evaluation.lights.get("ridges") == "green":
        return _("The search found no region in which the model misses risk")
    search = evaluation.ridge_search
    listed = evaluation.ridges or (search and (search.watched or search.harsh))
    if not listed and not any(views(evaluation, terrain) for terrain in evaluation.terrains):
        return None
    # A map is not a test, so this headline claims nothing.
    return _("Where the loans and their risk lie, at launch and now")


def sign_off(evaluation: Evaluation) -> str:
    return _("The committee’s decision on the model")


def methods(evaluation: Evaluation) -> str:
    return _("How the figures were made, and from what")
