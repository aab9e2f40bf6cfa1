"""The words that go with a report's PDF."""

from monitor.jobs.notify.letter import Item, Letter, Section, title
from monitor.language import _
from monitor.report import summary, wording
from monitor.report.formats import listing
from monitor.result import Evaluation
from monitor.store.models import Model
from monitor.store.runs import Run

_MOST_NAMED = 8


def monthly(model: Model, evaluation: Evaluation) -> Letter:
    changes = [
        Item(change.title, change.check.status, change.value, [change.sentence])
        for change in wording.biggest_changes(evaluation)
    ]
    return Letter(
        _subject(_("Monthly report on {model}, {month}: {light}"), model, evaluation),
        _("Monthly report · {month}").format(month=evaluation.month),
        evaluation.status,
        wording.verdict(evaluation),
        [
            _areas(evaluation),
            _breaches(evaluation),
            Section(_("What changed most since launch"), changes),
            _attached(evaluation),
        ],
    )


def restated(model: Model, evaluation: Evaluation, before: Run, reasons: list[str]) -> Letter:
    old = {(check.name, check.subject): check for check in before.summary.checks}
    items = []
    for check in wording.worst_first(evaluation.checks):
        was = old.get((check.name, check.subject))
        if was is None or was.status != check.status:
            line = (
                _("In version {version} it was {value}: {light}.").format(
                    version=before.version,
                    value=wording.check_value(was),
                    light=wording.light_word(was.status).lower(),
                )
                if was and was.value is not None
                else _("In version {version} it had no figure.").format(version=before.version)
            )
            value = wording.check_value(check)
            items.append(Item(wording.check_title(check), check.status, value, [line]))
    lead = _("The result for {month} has changed since you were sent it. {verdict}")
    why = Section(_("Why"), paragraphs=_first_few(reasons))
    others = listing([item.title for item in items[_MOST_NAMED:]], _MOST_NAMED)
    also = [_("Also: {checks}.").format(checks=others)] if others else []
    return Letter(
        _subject(_("Restated report on {model}, {month}: {light}"), model, evaluation),
        _("Restated report · {month}").format(month=evaluation.month),
        evaluation.status,
        lead.format(month=evaluation.month, verdict=wording.verdict(evaluation)),
        [Section(_("Lights that changed"), items[:_MOST_NAMED], also), why, _attached(evaluation)],
    )


def _first_few(reasons: list[str]) -> list[str]:
    more = len(reasons) - _MOST_NAMED
    return reasons[:_MOST_NAMED] + [_("And {count} more.").format(count=more)] * (more > 0)


def _subject(text: str, model: Model, evaluation: Evaluation) -> str:
    light = wording.light_word(evaluation.status)
    return text.format(model=title(model), month=evaluation.month, light=light)


def _areas(evaluation: Evaluation) -> Section:
    items = []
    for row in summary.areas(evaluation):
        facts = (f"{row.value} {row.label}".strip(), row.aside, row.loans)
        line, untested = " · ".join(filter(None, facts)), "" if row.light else _("Not tested")
        items.append(Item(wording.area_title(row.area), row.light, untested, [line]))
    return Section(_("Summary"), items)


def _breaches(evaluation: Evaluation) -> Section:
    texts = {
        "new": _("New: {checks}."),
        "continuing": _("Still open: {checks}."),
        "cleared": _("Cleared: {checks}."),
    }
    paragraphs = [
        text.format(checks=listing([wording.check_title(row[0]) for row in rows], _MOST_NAMED))
        for state, text in texts.items()
        if (rows := summary.breaches(evaluation, state))
    ]
    return Section(_("Breaches"), paragraphs=paragraphs or [_("None.")])


def _attached(evaluation: Evaluation) -> Section:
    text = _("Version {version} of the report is attached as a PDF.")
    return Section(_("The full report"), paragraphs=[text.format(version=evaluation.version)])
