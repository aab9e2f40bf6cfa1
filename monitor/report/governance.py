"""The headline of the section on changes, accepted breaches and findings."""

from monitor.language import _, ngettext
from monitor.report.formats import listing
from monitor.result import Evaluation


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
