"""What page one says: each area's light, the breaches, and what could not be tested."""

from dataclasses import dataclass, field, replace

from monitor.language import _, ngettext, speaking
from monitor.report import ridges, wording
from monitor.report.formats import labelled, listing, number, percent
from monitor.report.terrains import views
from monitor.result import Evaluation
from monitor.result.checks import Area, Breach, Check, Light

_ALWAYS_SHOWN: tuple[Area, ...] = ("data", "stability", "ranking", "calibration")
_FEATURES_LISTED = 10
# The checks that an area's key figure is about.
_KEY_CHECKS = {"stability": "score_psi", "ranking": "ks_drop"}


@dataclass(frozen=True)
class AreaRow:
    area: Area
    light: Light | None  # None when the area has no check
    loans: str
    measure: str = ""  # the field of a trend point that `value` shows
    label: str = ""
    value: str = ""
    aside: str = ""
    is_cause: bool = field(default=False, kw_only=True)  # the aside is what set the light


def areas(evaluation: Evaluation) -> list[AreaRow]:
    shown = dict.fromkeys([*_ALWAYS_SHOWN, *evaluation.lights])
    return [_with_cause(evaluation, _row(evaluation, area)) for area in shown]


def _with_cause(evaluation: Evaluation, row: AreaRow) -> AreaRow:
    """A light must not stand beside figures that all look well."""
    if row.area not in ("data", *_KEY_CHECKS) or row.light not in wording.BREACHED:
        return row
    causes = wording.worst_first(
        check for check in evaluation.checks if (check.area, check.status) == (row.area, row.light)
    )
    names = {check.name for check in causes}
    if not causes or _KEY_CHECKS.get(row.area) in names:
        return row
    if "feature_psi" in names:  # the aside counts them
        return replace(row, is_cause=True)
    cause = labelled(wording.check_title(causes[0]), wording.check_value(causes[0]))
    return replace(row, aside=cause, is_cause=True)


def _row(evaluation: Evaluation, area: Area) -> AreaRow:
    light, stability, now = (
        evaluation.lights.get(area),
        evaluation.stability,
        evaluation.performance,
    )
    this_month = area in ("data", "stability")
    loans = wording.month_loans(evaluation) if this_month else wording.cohort_loans(evaluation)
    figures: tuple[str, ...] = ()
    if area == "data":
        coverage = wording.find_check(evaluation, "outcome_coverage")
        unknown = coverage.value if coverage else None
        aside = _("{share} of outcomes unknown").format(share=percent(unknown))
        used = number(evaluation.data.used)
        figures = (
            "loans",
            ngettext("row used", "rows used", evaluation.data.used),
            used,
            "" if unknown is None else aside,
        )
    elif area == "stability" and stability and stability.score.psi is not None:
        aside = _("{count} of {total} features in breach").format(
            count=len(shifted_features(evaluation)), total=len(stability.features)
        )
        psi = number(stability.score.psi, 3)
        figures = ("score_psi", _("score PSI"), psi, aside if stability.features else "")
    elif area == "ranking" and now and now.ks is not None:
        figures = ("ks", _("KS"), number(now.ks, 3), _at_launch("ks", now.baseline.ks))
    elif area == "calibration" and now and now.calibration is not None:
        ratio = wording.value_text("calibration", now.calibration)
        aside = _at_launch("calibration", now.baseline.calibration)
        figures = ("calibration", _("expected bads"), ratio, aside)
    elif area == "ridges" and (evaluation.ridges or light == "green"):
        figures = ("", *ridges.tally(evaluation))
    elif area in ("early", "segments"):
        lights = [check.status for check in evaluation.checks if check.area == area]
        breached = sum(status in wording.BREACHED for status in lights)
        unjudged = len(lights) - breached - lights.count("green")
        aside = _("{count} of {total} checks not judged").format(count=unjudged, total=len(lights))
        figures = ("", _("in breach"), str(breached), aside if unjudged else "")
        loans = _("Loans that have not yet matured") if area == "early" else _("Each segment’s own")
    return AreaRow(area, light, loans if light or figures else "", *figures)


def _at_launch(name: str, value: float | None) -> str:
    if value is None:
        return ""
    return _("{value} at launch").format(value=wording.value_text(name, value))


def own_verdict(evaluation: Evaluation) -> str:
    """In the result's language, for a page that is otherwise in English."""
    with speaking(evaluation.about.language):
        return wording.verdict(evaluation)


def worst_ridge(evaluation: Evaluation) -> ridges.Told | None:
    """A standing ridge sets no light, so it is named only if its own loans show the gap."""
    clear = (r for r in ridges.pressing(evaluation) if r.state != "standing" or ridges.shows_gap(r))
    return next((ridges.tell(evaluation, ridge) for ridge in clear), None)


def changes(evaluation: Evaluation) -> list[wording.Change]:
    """Ridges are left out, since the worst has a place of its own."""
    found = wording.biggest_changes(evaluation, 3 + len(evaluation.ridges))
    return [change for change in found if change.check.name != "ridge"][:3]


def feature_checks(evaluation: Evaluation) -> list[Check]:
    return wording.worst_first(check for check in evaluation.checks if check.name == "feature_psi")


def shifted_features(evaluation: Evaluation) -> list[Check]:
    return [check for check in feature_checks(evaluation) if check.status in wording.BREACHED]


def breaches(evaluation: Evaluation, *states: str) -> list[tuple[Breach, Check | None]]:
    """Worst first, each with this month's check if it was made."""
    waiting = {(b.name, b.subject): b for b in evaluation.breaches if b.state in states}
    checked: list[tuple[Breach, Check | None]] = [
        (waiting.pop(key), check)
        for check in wording.worst_first(evaluation.checks)
        if (key := (check.name, check.subject)) in waiting
    ]
    return checked + [(breach, None) for breach in waiting.values()]


def listed_checks(evaluation: Evaluation) -> list[tuple[Check, Breach | None]]:
    """Every check on the whole book, and the worst few features that have a breach."""
    tracked = {(breach.name, breach.subject): breach for breach in evaluation.breaches}
    features = [c for c in feature_checks(evaluation) if (c.name, c.subject) in tracked]
    others = [check for check in evaluation.checks if check.name != "feature_psi"]
    listed = wording.worst_first(others + features[:_FEATURES_LISTED])
    return [(check, tracked.get((check.name, check.subject))) for check in listed]


def untested(evaluation: Evaluation) -> list[tuple[str, str]]:
    """Each thing that has no verdict, and why. Those with one reason share a line."""
    titles: dict[str, list[str]] = {}
    for area in _ALWAYS_SHOWN[1:]:
        if area not in evaluation.lights:
            titles.setdefault(_why_absent(evaluation, area), []).append(wording.area_title(area))
    unsettled = [c for c in evaluation.checks if c.status in ("insufficient", "not_due")]
    for area in _ALWAYS_SHOWN[1:]:
        whole = [check for check in evaluation.checks if check.area == area]
        if len({check.why for check in whole}) == 1 and whole[0] in unsettled:
            titles.setdefault(whole[0].why, []).append(wording.area_title(area))
            unsettled = [check for check in unsettled if check.area != area]
    features = [check for check in unsettled if check.name == "feature_psi"]
    for check in unsettled:
        if check.name != "feature_psi" or len(features) == 1:
            titles.setdefault(check.why, []).append(wording.check_title(check))
    if len(features) > 1:
        reasons = {check.why for check in features}
        why = reasons.pop() if len(reasons) == 1 else _("There is too little evidence to judge.")
        titles.setdefault(why, []).append(_("PSI of {count} features").format(count=len(features)))
    if evaluation.terrains and not any(views(evaluation, t) for t in evaluation.terrains):
        titles[_("There are too few loans for a map.")] = [_("Risk terrains")]
    return [(listing(names), why) for why, names in titles.items()]


def _why_absent(evaluation: Evaluation, area: Area) -> str:
    if area != "stability" and evaluation.about.window_months is None:
        return _("The model file names no outcome.")
    if area == "stability" and evaluation.stability:
        return _("No loans were scored this month.")
    performance = evaluation.performance
    if area == "calibration" and performance and performance.expected_bads is None:
        return _("The score gives no probability of default.")
    return _("This run left it out.")
