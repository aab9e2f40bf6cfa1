"""One month across all models, as a PDF."""

from collections import Counter
from typing import get_args

from monitor.language import _, ngettext, speaking
from monitor.report import pdf
from monitor.report.formats import listing
from monitor.report.templating import environment
from monitor.result.checks import Area, Status
from monitor.result.committee import Committee, Entry

_WORST_FIRST: tuple[Status | None, ...] = ("red", "amber", None, "insufficient", "green")


def render(committee: Committee) -> bytes:
    return pdf.Press().archival(committee, document, f"committee-{committee.month}.json")


def document(committee: Committee) -> str:
    entries = sorted(committee.entries, key=_gravity)
    listed = [entry for entry in entries if entry.reported or entry.due_day]
    lit = {area for entry in listed if entry.reported for area in entry.reported.point.lights}
    with speaking(committee.language):
        light, sentence = verdict(listed)
        template = environment().get_template("report/committee.html")
        return template.render(
            committee=committee,
            light=light,
            sentence=sentence,
            listed=listed,
            not_due=[entry for entry in entries if not (entry.reported or entry.due_day)],
            in_breach=[entry for entry in entries if _in_breach(entry)],
            others=[entry for entry in entries if entry.findings and not _in_breach(entry)],
            findings=[finding for entry in entries for finding in entry.findings],
            areas=[area for area in get_args(Area) if area in lit],
        )


def verdict(listed: list[Entry]) -> tuple[Status, str]:
    """The worst light, and a sentence. A model with no result rules out green."""
    counts, total = Counter(map(_status, listed)), len(listed)
    phrases = (
        ngettext("{count} is red", "{count} are red", counts["red"]),
        ngettext("{count} is amber", "{count} are amber", counts["amber"]),
        ngettext("{count} has no result", "{count} have no result", counts[None]),
        ngettext(
            "{count} has too little evidence",
            "{count} have too little evidence",
            counts["insufficient"],
        ),
        ngettext("{count} is green", "{count} are green", counts["green"]),
    )
    found = {
        status: phrase.format(count=counts[status])
        for status, phrase in zip(_WORST_FIRST, phrases, strict=True)
        if counts[status]
    }
    models = ngettext("{count} model", "{count} models", total).format(count=total)
    sentence = _("Of {models}, {lights}.").format(models=models, lights=listing([*found.values()]))
    return next(iter(found)) or "insufficient", sentence


def _status(entry: Entry) -> Status | None:
    return entry.reported.point.status if entry.reported else None


def _in_breach(entry: Entry) -> bool:
    return bool(entry.reported and entry.reported.breaches)


def _gravity(entry: Entry) -> tuple[int, int, int, str]:
    lights = list(entry.reported.point.lights.values()) if entry.reported else []
    rank = _WORST_FIRST.index(_status(entry))
    return rank, -lights.count("red"), -lights.count("amber"), entry.model
