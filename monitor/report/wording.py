"""The words for a result, shared by the report, the command line, emails and web pages.

Call these inside `speaking(language)`. They return plain text, which may hold users' names.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from monitor import months
from monitor.language import _, ngettext
from monitor.report.formats import expected, listing, number, percent, shorten, width
from monitor.result import Evaluation
from monitor.result.checks import Area, Breach, Check, Light
from monitor.result.stability import Bin, Drift

BREACHED = ("red", "amber")
_WORST_FIRST = (*BREACHED, "insufficient", "green", "not_due")
_NAME_ROOM = 28
_REGION_ROOM = 56


def light_word(light: Light) -> str:
    return {
        "green": _("Green"),
        "amber": _("Amber"),
        "red": _("Red"),
        "insufficient": _("Insufficient"),
        "not_due": _("Not due"),
    }[light]


def area_title(area: Area) -> str:
    return {
        "data": _("Data"),
        "stability": _("Stability"),
        "ranking": _("Ranking"),
        "calibration": _("Calibration"),
        "early": _("Early warning"),
        "segments": _("Segments"),
        "ridges": _("Ridges"),
    }[area]


def check_name(name: str) -> str:
    """A kind of check in words. One that this version does not know keeps its own name."""
    return {
        "score_psi": _("Score PSI"),
        "feature_psi": _("Feature PSI"),
        "ks_distance": _("KS distance of scores"),
        "ks_drop": _("Fall in KS"),
        "gini_drop": _("Fall in Gini"),
        "calibration": _("Actual over expected bads"),
        "ridge": _("Ridge"),
        "vintage": _("Vintage curve"),
        "early_outcome": _("Early outcome"),
        "segments": _("Segments"),
        "segment_score_psi": _("Score PSI"),
        "segment_gini_drop": _("Fall in Gini"),
        "segment_calibration": _("Calibration"),
        "volume": _("Volume of loans"),
        "score_mismatch": _("Scores unlike the points table"),
        "outcome_coverage": _("Unknown outcomes"),
    }.get(name, name)


def check_title(check: Check | Breach) -> str:
    if check.subject is None:
        return _("New ridges") if check.name == "ridge" else check_name(check.name)
    subject = shorten(check.subject, _NAME_ROOM)
    if check.name == "vintage":
        return _("Vintages at months {ages}").format(ages=subject)
    if check.name == "early_outcome":
        return subject
    if check.name == "feature_psi":
        return _("PSI of {feature}").format(feature=subject)
    return _("{check}: {subject}").format(check=check_name(check.name), subject=subject)


def value_text(name: str, value: float | None) -> str:
    """A value or threshold of the check called `name`."""
    if name in ("ks_drop", "gini_drop", "segment_gini_drop", "outcome_coverage", "score_mismatch"):
        return percent(value)
    ratios = ("calibration", "segment_calibration", "vintage", "early_outcome", "volume")
    if name in (*ratios, "ridge") and value is not None:
        return number(value, 2) + "×"
    return number(value, 3)


def check_value(check: Check) -> str:
    if check.name == "ridge" and check.subject is None:
        return number(check.value)  # a count, where each ridge's own check has a ratio
    return value_text(check.name, check.value)


def worst_first(checks: Iterable[Check]) -> list[Check]:
    return sorted(checks, key=lambda check: (_WORST_FIRST.index(check.status), -_size(check)))


def find_check(evaluation: Evaluation, name: str) -> Check | None:
    return next((check for check in evaluation.checks if check.name == name), None)


def ks_band(ks: float) -> str:
    """The customary label, which sets no light."""
    return _("strong") if ks > 0.5 else _("usable") if ks > 0.3 else _("weak")


def auc_band(auc: float) -> str:
    bands = ((0.9, _("outstanding")), (0.8, _("good")), (0.7, _("acceptable")))
    return next((label for floor, label in bands if auc > floor), _("weak"))


def month_loans(evaluation: Evaluation) -> str:
    """The loans that stability describes."""
    loans = evaluation.stability.loans if evaluation.stability else evaluation.data.used
    return ngettext(
        "{count} loan scored in {months}", "{count} loans scored in {months}", round(loans)
    ).format(count=number(loans), months=evaluation.month)


def cohort_loans(evaluation: Evaluation) -> str:
    """The loans that ranking and calibration describe."""
    performance = evaluation.performance
    if performance is None:
        return _("No matured loans")
    return ngettext(
        "{count} matured loan scored in {months}",
        "{count} matured loans scored in {months}",
        round(performance.loans),
    ).format(count=number(performance.loans), months=months.span(performance.cohorts))


def verdict(evaluation: Evaluation) -> str:
    """The month in one sentence."""
    if evaluation.status in BREACHED:
        findings = _("; ").join(_findings(evaluation)[:3])
        if evaluation.status == "red":
            return _("Action is needed: {findings}.").format(findings=findings)
        return _("The model needs watching: {findings}.").format(findings=findings)
    lights = evaluation.lights
    if not evaluation.data.used:
        if evaluation.status == "insufficient":
            return _("No loans were scored this month, so the model cannot be called sound.")
        return _("No loans were scored this month, and no check is in breach.")
    if evaluation.status == "insufficient":
        return _("Nothing is in breach, but the evidence is too thin for a green light.")
    if lights.get("stability") != "green":
        return _("No breach was found in the parts that were tested.")
    if lights.get("ranking") != "green":
        return _("New loans look like those at launch; how well the model ranks them is untested.")
    if lights.get("calibration") != "green":
        return _("New loans look like those at launch, and ranking is within its limits.")
    return _("The model is holding up: stability, ranking and calibration are within their limits.")


def _findings(evaluation: Evaluation) -> list[str]:
    breached = worst_first(check for check in evaluation.checks if check.status in BREACHED)
    features = [check.subject or "" for check in breached if check.name == "feature_psi"]
    findings = (
        _ridge_finding(evaluation) if check.name == "ridge" else _finding(check, features)
        for check in breached
    )
    return list(dict.fromkeys(findings))


def _ridge_finding(evaluation: Evaluation) -> str:
    alarms = [ridge for ridge in evaluation.ridges if ridge.state in ("new", "confirmed")]
    if len(alarms) == 1 and width(alarms[0].words) <= _REGION_ROOM:
        return _("the model misses risk where {region}").format(region=alarms[0].words)
    return ngettext(
        "the model misses risk in {count} region",
        "the model misses risk in {count} regions",
        len(alarms),
    ).format(count=len(alarms))


def _finding(check: Check, features: list[str]) -> str:
    match check.name:
        case "feature_psi" if len(features) > 2:
            return _("{feature} and {count} other features have shifted").format(
                feature=quoted(features[0]), count=number(len(features) - 1)
            )
        case "feature_psi":
            return ngettext(
                "{features} has shifted", "{features} have shifted", len(features)
            ).format(features=listing([quoted(name) for name in features]))
        case "score_psi" | "ks_distance":
            return _("scores have moved")
        case "ks_drop" | "gini_drop":
            return _("the model ranks risk less well than at launch")
        case "calibration" if check.value is not None and check.value < 1:
            return _("far fewer loans went bad than predicted")
        case "calibration":
            return _("more loans went bad than predicted")
        case "score_mismatch":
            return _("delivered scores differ from the points table")
        case "vintage" | "early_outcome":
            return _("recent loans are going bad faster than launch’s did")
        case _segment if check.area == "segments":
            return _("the segment {name} is in breach").format(name=quoted(check.subject or ""))
        case "volume":
            return _("far fewer loans arrived than usual") if check.value else _("no loans arrived")
    return _("{check} is in breach").format(check=check_title(check))


def quoted(name: str) -> str:
    return _("“{name}”").format(name=shorten(name, _NAME_ROOM))


@dataclass(frozen=True)
class Change:
    check: Check
    title: str
    value: str
    sentence: str


def biggest_changes(evaluation: Evaluation, count: int = 3) -> list[Change]:
    """Breaches first, then what is nearest its amber line; what may be chance comes last."""
    # Two measures of one movement are one change.
    same_as = {"ks_distance": "score_psi", "gini_drop": "ks_drop"}
    checks = worst_first(evaluation.checks)
    checks.sort(key=lambda check: check.status == "insufficient")
    changes: dict[tuple[str, str | None], Change] = {}
    for check in checks:
        if len(changes) < count and (sentence := _what_moved(evaluation, check)):
            change = Change(check, check_title(check), check_value(check), sentence)
            changes.setdefault((same_as.get(check.name, check.name), check.subject), change)
    return list(changes.values())


def _size(check: Check) -> float:
    """How far a check has gone towards its amber line, which is at 1."""
    if not check.value or not check.amber or check.name == "volume":
        return 0
    if check.name in ("calibration", "segment_calibration"):
        return abs(math.log(check.value) / math.log(check.amber))
    if check.area == "early":
        return math.log(check.value) / math.log(check.amber)
    return check.value / check.amber


def _what_moved(evaluation: Evaluation, check: Check) -> str | None:
    stability, now = evaluation.stability, evaluation.performance
    if check.value is None:
        return None
    match check.name:
        case "feature_psi" if stability and check.subject in stability.features:
            return largest_move(stability.features[check.subject])
        case "score_psi" | "ks_distance" if stability:
            return mean_score_move(evaluation)
        case "ks_drop" | "gini_drop" if evaluation.decisions and evaluation.decisions.same_cut:
            return check.why
        case "vintage" | "early_outcome":
            return _("Recent loans have had {ratio} the bads of launch’s at the same age.").format(
                ratio=check_value(check)
            )
        case "ks_drop" if now:
            return _("KS went from {launch} at launch to {now}.").format(
                launch=number(now.baseline.ks, 3), now=number(now.ks, 3)
            )
        case "gini_drop" if now:
            return _("Gini went from {launch} at launch to {now}.").format(
                launch=number(now.baseline.gini, 3), now=number(now.gini, 3)
            )
        case "calibration" if now:
            return _("{bads} went bad, where the model expected {expected}.").format(
                bads=number(now.bads), expected=expected(now.expected_bads)
            )
    return check.why if check.status in BREACHED else None


def bin_label(drift: Drift, row: Bin) -> str:
    """Categories that launch did not have share one bin, which is shown by their names."""
    if drift.unseen and not row.baseline and row.current_share == drift.unseen_share:
        return _("{categories} (new)").format(categories=listing(drift.unseen, most=2))
    return row.label


def largest_move(drift: Drift) -> str | None:
    if not drift.bins or not drift.psi:
        return None
    moved = max(drift.bins, key=lambda row: row.psi)
    return _("The share of {bin} went from {launch} at launch to {now}.").format(
        bin=quoted(bin_label(drift, moved)),
        launch=percent(moved.baseline_share),
        now=percent(moved.current_share),
    )


def mean_score_move(evaluation: Evaluation) -> str | None:
    mean = evaluation.stability.score.mean if evaluation.stability else None
    if mean is None:
        return None
    if evaluation.about.score_unit == "pd":
        return _("The mean PD went from {launch} at launch to {now}.").format(
            launch=percent(mean.baseline, 2), now=percent(mean.current, 2)
        )
    return _("The mean score went from {launch} at launch to {now}.").format(
        launch=number(mean.baseline, 1), now=number(mean.current, 1)
    )
