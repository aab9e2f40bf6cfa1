"""The words of a breach email: what crossed which line, on which loans, and where to look."""

from collections.abc import Sequence

from monitor.jobs.notify.letter import Item, Letter, Section, title
from monitor.language import _, ngettext
from monitor.report import ridges, wording
from monitor.report.formats import brief, listing, percent
from monitor.result import Evaluation
from monitor.result.checks import Breach, Check, Light
from monitor.result.stability import Drift
from monitor.store.models import Model
from monitor.store.outbox import Told

_IN_FULL = 10  # breaches under one heading; the others are only named
_MISSING_JUMP = 0.05


def monthly(model: Model, evaluation: Evaluation, found: Sequence[Told]) -> Letter:
    found = [told for told, _check in _with_checks(evaluation, found)]
    raised = [told for told in found if told.news in ("opened", "worsened")]
    ended = [told for told in found if told.news in ("cleared", "withdrawn", "passed")]
    left = len(found) - len(ended)
    if raised:
        subject = _("{light} breach on {model}, {month}: {checks}")
        lead = (
            wording.verdict(evaluation)
            if evaluation.status in wording.BREACHED
            else _("A breach of an earlier month is still open.")
        )
    else:
        subject = _("Breach cleared on {model}, {month}: {checks}")
        lead = (
            ngettext(
                "Cleared: {checks}. Still open: one other breach.",
                "Cleared: {checks}. Still open: {count} other breaches.",
                left,
            )
            if left
            else _("Cleared: {checks}. No breach is open now.")
        ).format(checks=_names(ended), count=left)
    light = _worst(raised)
    subject = subject.format(
        light=wording.light_word(light),
        model=title(model),
        month=evaluation.month,
        checks=_names(raised or ended),
    )
    first = _look_first(evaluation, raised)
    command = f"monitor report {model.name} --month {evaluation.month} -o report.pdf"
    more = Section(_("The full report"), (), [_("It has the charts behind each figure.")], command)
    return Letter(
        subject,
        _("Breach alert · {month}").format(month=evaluation.month),
        light if raised else None if left else evaluation.status,
        lead,
        [*_listed(evaluation, found, first), more],
    )


def early(model: Model, evaluation: Evaluation, found: Sequence[Told]) -> Letter:
    found = [told for told, _check in _with_checks(evaluation, found)]
    names, light = _names(found), _worst(found)
    subject = _("Early warning on {model}, {month}: {checks}")
    lead = _("The loans of {month} so far differ from those at launch: {checks}.")
    then = _(
        "The month has not been reported yet, so this test was much stricter than the monthly "
        "one. You will hear again if the full month is worse, or does not bear it out."
    )
    return Letter(
        subject.format(model=title(model), month=evaluation.month, checks=names),
        _("Early warning · {month}").format(month=evaluation.month),
        light,
        lead.format(month=evaluation.month, checks=names),
        [
            *_listed(evaluation, found, _look_first(evaluation, found)),
            Section(_("What happens next"), paragraphs=[then]),
        ],
    )


def _title(told: Told) -> str:
    return wording.check_title(Breach(state="new", **told.model_dump(exclude={"news"})))


def _names(found: Sequence[Told]) -> str:
    return listing([_title(told) for told in found], 3)


def _worst(found: Sequence[Told]) -> Light:
    return "red" if any(told.level == "red" for told in found) else "amber"


def _with_checks(evaluation: Evaluation, found: Sequence[Told]) -> list[tuple[Told, Check | None]]:
    """Worst first."""
    waiting = {(told.name, told.subject): told for told in found}
    checked: list[tuple[Told, Check | None]] = [
        (waiting.pop(key), check)
        for check in wording.worst_first(evaluation.checks)
        if (key := (check.name, check.subject)) in waiting
    ]
    return checked + [(told, None) for told in waiting.values()]


def _listed(evaluation: Evaluation, found: Sequence[Told], first: Section) -> list[Section]:
    changes = wording.biggest_changes(evaluation, len(evaluation.checks))
    moves = {(change.check.name, change.check.subject): change.sentence for change in changes}

    def section(heading: str, *news: str) -> Section:
        rows = _with_checks(evaluation, [told for told in found if told.news in news])
        items = [
            _item(evaluation, told, check, moves.get((told.name, told.subject), ""))
            for told, check in rows[:_IN_FULL]
        ]
        others = listing([_title(told) for told, _check in rows[_IN_FULL:]])
        return Section(heading, items, [_("Also: {checks}.").format(checks=others)] * bool(others))

    return [
        first,
        section(_("New"), "opened"),
        section(_("Now red"), "worsened"),
        section(_("Cleared"), "cleared", "withdrawn", "passed"),
        section(_("Still open"), "open"),
    ]


def _item(evaluation: Evaluation, told: Told, check: Check | None, moved: str) -> Item:
    past = {
        "open": _("Open since {month}."),
        "cleared": _("Open since {month}, it has been green for two months running."),
        "withdrawn": _("It was raised for {month}, but the latest result does not bear it out."),
        "passed": _("It opened in {month}, and cleared before an email was due."),
    }
    if told.news in past or check is None:
        lines = [past.get(told.news, past["open"]).format(month=told.since)]
        if told.news == "open" and check and check.status == "green":
            lines = [f"{lines[0]} " + _("It clears after two green months running.")]
    else:
        this_month = check.area in ("stability", "data")
        loans = (wording.month_loans if this_month else wording.cohort_loans)(evaluation)
        own_loans = check.area in ("early", "segments") or check.name == "volume"
        lines = [
            f"{check.why} {_excess(check)}".strip(),
            "" if moved == check.why or check.name == "calibration" else moved,
            " ".join(ridges.stakes(evaluation, check.subject)) if check.name == "ridge" else "",
            _("Based on {loans}.").format(loans=loans) if not own_loans else "",
        ]
        if told.since < evaluation.month:
            opened = _("Open since {month}; at its worst it has been {light}.")
            level = wording.light_word(told.level).lower()
            lines.append(opened.format(month=told.since, light=level))
    value = wording.check_value(check) if check and check.value is not None else ""
    return Item(_title(told), check.status if check else None, value, lines)


def _excess(check: Check) -> str:
    line = {"red": check.red, "amber": check.amber}.get(check.status)
    if check.value is None or line is None or check.value <= line:
        return ""
    excess = wording.value_text(check.name, check.value - line)
    return _("That is {excess} over the line.").format(excess=excess)


def _look_first(evaluation: Evaluation, raised: Sequence[Told]) -> Section:
    checks = [check for _told, check in _with_checks(evaluation, raised) if check]
    # Missing loans, or a feature that has moved, may be what moved the scores.
    causes = {"volume": 0, "feature_psi": 1}
    recent = [c for c in checks if c.area == "stability" or c.name == "volume"]
    cause = min(recent, key=lambda check: causes.get(check.name, 2), default=None)
    matured = next((check for check in checks if check not in recent), None)
    advice = [_advice(evaluation, check) for check in checks if check in (cause, matured)]
    return Section(_("What to look at first"), paragraphs=advice)


def _advice(evaluation: Evaluation, check: Check) -> str:
    stability = evaluation.stability
    match check.name:
        case "volume":
            return _(
                "Check that all of the month's loans were delivered. Late ones restate the month."
            )
        case "feature_psi" if stability and check.subject in stability.features:
            return _feature_advice(check.subject, stability.features[check.subject])
        case "score_psi" | "ks_distance":
            return _(
                "Check whether a cut-off, a channel or the scoring code changed. The report shows "
                "which features moved with the score."
            )
        case "ks_drop" | "gini_drop":
            return _(
                "Look at the report's rank-order table for score bands that no longer fall in "
                "order, and at the terrains for the borrowers concerned."
            )
        case "calibration":
            return _(
                "See in the report whether all score bands are off alike. If so, the model needs "
                "recalibrating; if not, look at the terrains for the borrowers concerned."
            )
        case "ridge":
            return _(
                "Read a few of the region's bad loans. The report has the rule that finds them, "
                "and how much is still being lent there."
            )
    return _("Start with {check} in the report.").format(check=wording.check_title(check))


def _feature_advice(name: str, drift: Drift) -> str:
    feature, missing = wording.quoted(name), drift.missing
    if drift.unit_factor:
        text = _("The values of {feature} look multiplied by {factor}. Check its unit in the feed.")
        return text.format(feature=feature, factor=brief(drift.unit_factor))
    if missing and missing.current - missing.baseline > _MISSING_JUMP:
        text = _(
            "{feature} is missing for {now} of loans, against {launch} at launch. Check its feed."
        )
        return text.format(
            feature=feature, now=percent(missing.current), launch=percent(missing.baseline)
        )
    if drift.unseen and (drift.unseen_share or 0) > _MISSING_JUMP:
        text = _(
            "{feature} has values that launch did not have: {values}. Check whether a product or "
            "a code is new, and how the model scores it."
        )
        values = listing([wording.quoted(value) for value in drift.unseen], 3)
        return text.format(feature=feature, values=values)
    text = _("Check whether the feed of {feature} changed, and then the lending policy or channel.")
    return text.format(feature=feature)
