"""Says why a month has a new version."""

from collections.abc import Iterator

from monitor import months
from monitor.language import _
from monitor.result.record import Record
from monitor.store import models
from monitor.store.baselines import StoredBaseline
from monitor.store.database import Session
from monitor.store.ledger import Ledger, Load
from monitor.store.models import Model


def reasons(
    session: Session,
    model: Model,
    baseline: StoredBaseline,
    ledger: Ledger,
    month: str,
    before: Record,
    after: Record,
) -> list[str]:
    found = []
    if before.model_sha256 != after.model_sha256:
        between = models.versions(session, model.name)[before.model_version : after.model_version]
        text = _("The model file changed to version {version}: {reason}")
        found += [text.format(version=later.version, reason=later.reason) for later in between]
    if before.baseline_version != after.baseline_version:
        text = _("The baseline changed to version {version}: {reason}")
        found.append(text.format(version=baseline.version, reason=baseline.reason))
    scored = [month] if before.loans_digest != after.loans_digest else []
    judged = [*model.spec.cohorts(month), *model.spec.recent(month)]
    cohorts = judged if before.cohorts_digest != after.cohorts_digest else []
    if after.spark:
        if scored:
            found.append(_("The loans of {month} changed in Spark.").format(month=month))
        if cohorts:
            found.append(_("The loans or outcomes of the months that it judges changed in Spark."))
        return found
    for load in ledger.changes([*scored, *cohorts], before.last_load) if scored or cohorts else ():
        found += _what_it_did(ledger, load, {*scored, *cohorts}, set(cohorts))
    return found


def _what_it_did(ledger: Ledger, load: Load, used: set[str], cohorts: set[str]) -> Iterator[str]:
    contents = ledger.loads[(load.voids or load.number) - 1].contents
    name = contents.receipt.name if contents.receipt else ""
    if load.voids:
        if used & (contents.changed | contents.received.keys()):
            text = _("Load {load} ({name}) was withdrawn: {reason}")
            yield text.format(load=load.voids, name=name, reason=load.reason)
        return
    loans_text = (
        _("Load {load} ({name}) added loans of {months}: {rows:,}.")
        if not contents.loans.corrected
        else _("Load {load} ({name}) corrected loans of {months}: {rows:,}.")
        if not contents.loans.new
        else _("Load {load} ({name}) added or corrected loans of {months}: {rows:,}.")
    )
    outcomes_text = _(
        "Load {load} ({name}) brought new or corrected outcomes of {months}: {rows:,}."
    )
    for tally, within, text in (
        (contents.loans, used, loans_text),
        (contents.outcomes, cohorts, outcomes_text),
    ):
        if touched := sorted(within & tally.months.keys()):
            rows = sum(tally.months[month].rows for month in touched)
            yield text.format(load=load.number, name=name, months=months.span(touched), rows=rows)
    if emptied := sorted(used.intersection(contents.replaced) - contents.loans.months.keys()):
        text = _("Load {load} ({name}) moved loans out of {months}.")
        yield text.format(load=load.number, name=name, months=months.span(emptied))
