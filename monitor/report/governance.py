"""What the report says of changes, accepted breaches and findings, outside their own tables."""

from monitor.language import _, ngettext
from monitor.report.formats import listing
from monitor.result import Evaluation
from monitor.result.checks import Breach, Check
from monitor.result.governance import Acceptance


def acceptance(evaluation: Evaluation, breach: Breach, check: Check | None) -> Acceptance | None:
    """None also for a check that is green by its own figure, since accepting turns none green."""
    if evaluation.record is None or (check and check.status == "green"):
        return None
    return evaluation.record.governance.acceptance(breach.name, breach.subject)


def notices(evaluation: Evaluation) -> list[str]:
    """What a reader of page one alone must not miss."""
    if evaluation.record is None:
        return []
    found = evaluation.record.governance
    changed = {change.kind for change in found.changes if not change.automatic}
    late, accepted = sum(finding.overdue for finding in found.findings), len(found.accepted)
    sentences = (
        ("baseline" in changed, _("The baseline was changed.")),
        ("model_file" in changed, _("The model file was changed.")),
        (late, ngettext("{count} finding is overdue.", "{count} findings are overdue.", late)),
        (
            accepted,
            ngettext("{count} breach is accepted.", "{count} breaches are accepted.", accepted),
        ),
    )
    return [sentence.format(count=count) for count, sentence in sentences if count]


def headline(evaluation: Evaluation) -> str | None:
    if evaluation.record is None:
        return None
    found = evaluation.record.governance
    changes, accepted = len(found.changes), len(found.accepted)
    late = sum(finding.overdue for finding in found.findings)
    timely = len(found.findings) - late
    phrases = (
        (changes, ngettext("{count} change", "{count} changes", changes)),
        (accepted, ngettext("{count} accepted breach", "{count} accepted breaches", accepted)),
        (late, ngettext("{count} overdue finding", "{count} overdue findings", late)),
        (timely, ngettext("{count} finding in hand", "{count} findings in hand", timely)),
    )
    if items := [phrase.format(count=count) for count, phrase in phrases if count]:
        return listing(items)
    return _("The baseline is not the original launch") if found.original_launch else None
