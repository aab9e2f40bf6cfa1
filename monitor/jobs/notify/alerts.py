"""Alerts on the service itself, so that silence means that all is well."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING

from monitor import clock, months
from monitor.jobs.notify import refusals, told
from monitor.language import _, ngettext, speaking
from monitor.store import outbox
from monitor.store.attempts import Streak
from monitor.store.database import Lock, Session
from monitor.store.ledger import Ledger
from monitor.store.models import Model
from monitor.store.outbox import Mail

if TYPE_CHECKING:
    from monitor.jobs.notify.letter import Letter

FAILURES_TO_ALERT = 3
PATIENCE = timedelta(hours=12)  # for those who tick once a day
REMINDER = timedelta(days=7)
QUIET_DAYS = 35  # until enough deliveries have shown a rhythm
FEWEST_QUIET_DAYS = 5  # a long weekend
RHYTHM_DELIVERIES = range(8, 61)


@dataclass(frozen=True)
class Alert:
    kind: outbox.Kind
    key: str
    write: Callable[[], "Letter"]
    readers: Sequence[str] | None = None  # by default, those of the model's alerts


def is_lasting(session: Session, streak: Streak) -> bool:
    if streak.last.outcome == "rejected" or session.now - streak.first.created_at >= PATIENCE:
        return True
    return streak.count >= FAILURES_TO_ALERT and streak.last.outcome != "held"


def owed(
    session: Session, model: Model, ledger: Ledger, failing: Iterable[Streak], mail: list[Mail]
) -> list[Alert]:
    found, failing = [], list(failing)
    for streak in failing:
        if is_lasting(session, streak):
            week = max((session.now - streak.first.created_at) // REMINDER, 0)
            write = partial(_failing_letter, model, streak)
            found.append(Alert("failing", f"failing {streak.first.id} {week}", write))
    # A pull that fails, or a breach of volume, has said it already.
    if not failing and ("volume", None) not in told.believed_open(mail):
        found += _silence(session, model, ledger)
    found += _refusals(model, mail)
    sent = {each.key for each in mail}
    return [alert for alert in found if alert.key not in sent]


def send(session: Session, model: Model, alert: Alert) -> None:
    from monitor.jobs.notify import letter

    session.lock(Lock.MODEL, model.id)
    if not outbox.has(session, model, alert.key):
        with speaking(model.spec.language):
            readers = model.spec.notify.alerts if alert.readers is None else alert.readers
            letter.queue(session, model, alert.kind, alert.key, alert.write(), readers)


def _refusals(model: Model, mail: list[Mail]) -> list[Alert]:
    """With nobody left to tell, they wait until somebody is listed."""
    notify = model.spec.notify
    begun, refusing = refusals.of(mail, {*notify.alerts, *notify.reports})
    readers = [address for address in notify.alerts if address not in refusing]
    readers = readers or [address for address in notify.reports if address not in refusing]
    return [
        Alert(
            "refused",
            f"refused {first.id} {len(replies)}",
            partial(_refusal_letter, model, first, replies),
            readers,
        )
        for first, replies in begun
        if readers or notify.webhook_url_env
    ]


def _silence(session: Session, model: Model, ledger: Ledger) -> list[Alert]:
    spec, today = model.spec, clock.today(model.spec, session.now)
    if any(end and months.of(today) > end for end in (spec.lending_ended, model.last_month)):
        return []
    if spec.source.on_spark:  # nothing arrives here; a month with no loans breaches `volume`
        return []
    arrivals = [load for load in ledger.standing if load.contents.loans.new]
    days = sorted({clock.today(spec, load.created_at) for load in arrivals})
    days = days[-RHYTHM_DELIVERIES[-1] :]
    limit = spec.schedule.quiet_days or QUIET_DAYS
    if not spec.schedule.quiet_days and len(days) in RHYTHM_DELIVERIES:
        longest = max((later - earlier).days for earlier, later in pairwise(days))
        limit = max(min(2 * longest, longest + 7), FEWEST_QUIET_DAYS)
    last = days[-1] if days else clock.today(spec, model.created_at)
    if (today - last).days <= limit:
        return []
    write = partial(_silence_letter, model, last, (today - last).days, limit)
    return [Alert("no_data", f"no data {last}", write)]


def _silence_letter(model: Model, last: date, days: int, limit: int) -> "Letter":
    from monitor.jobs.notify.letter import Letter, Section, title

    lead = ngettext(
        "No new loan has arrived for {days} day, since {last}.",
        "No new loan has arrived for {days} days, since {last}.",
        days,
    )
    advice = [
        _(
            "Check that the export still runs, and still writes to the same place. If lending has "
            "stopped, set lending_ended in the model file."
        ),
        _("For this model, a pause of up to {limit} days raises no alert.").format(limit=limit),
    ]
    return Letter(
        _("No data for {model} since {last}").format(model=title(model), last=last),
        _("Service alert"),
        None,
        lead.format(days=days, last=last),
        [Section(_("What to look at first"), (), advice, f"monitor status {model.name}")],
    )


def _refusal_letter(model: Model, first: Mail, replies: dict[str, str]) -> "Letter":
    from monitor.jobs.notify.letter import Item, Letter, Section, title

    lead = _("The mail server refused to deliver this email to the addresses below: {subject}")
    answer = _("The server answered: {reply}")
    refused = [Item(to, lines=[answer.format(reply=reply)]) for to, reply in replies.items()]
    advice = [
        _(
            "They may miss later reports and alerts too, and you will not be told again. Pass the "
            "email on, and correct the address in the model file or on the mail server."
        ),
        _("This command shows what has not been delivered."),
    ]
    return Letter(
        _("Email about {model} is being refused").format(model=title(model)),
        _("Service alert"),
        None,
        lead.format(subject=first.subject),
        [
            Section(_("Who did not get it"), refused),
            Section(_("What to look at first"), (), advice, f"monitor status {model.name}"),
        ],
    )


def _failing_letter(model: Model, streak: Streak) -> "Letter":
    from monitor.jobs.notify.letter import Letter, Section, title

    effect = {
        "pull": _("Its data cannot be pulled. No month will be reported until it can."),
        "run": _("A month cannot be evaluated, so a breach could go unseen."),
        "report": _("A report cannot be made, so its readers are still waiting for it."),
        "watch": _("The month so far cannot be checked, so there will be no early warning."),
    }.get(streak.last.job, _("Its scheduled work does not finish, so a breach could go unseen."))
    since = f"{streak.first.created_at:%Y-%m-%d %H:%M} UTC"
    tries = ngettext(
        "The attempt at {since} failed.",
        "All {count} attempts since {since} have failed.",
        streak.count,
    )
    recorded = _("The history has it as: {summary}").format(summary=streak.last.summary)
    cause = _("This command shows the cause in full.")
    advice = _(
        "It will be tried again, and whatever was missed will be caught up. You will be reminded "
        "each week until then."
    )
    return Letter(
        _("Monitoring of {model} is failing").format(model=title(model)),
        _("Service alert"),
        None,
        effect,
        [
            Section(
                _("What failed"),
                paragraphs=[tries.format(count=streak.count, since=since), recorded],
            ),
            Section(_("What to look at first"), (), [cause], f"monitor status {model.name}"),
            Section(_("What happens next"), paragraphs=[advice]),
        ],
    )
