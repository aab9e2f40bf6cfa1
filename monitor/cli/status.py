"""`monitor status`: what ran, what is due, what failed and what mail waits."""

from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Annotated, Any

import typer

from monitor import months
from monitor.cli import console, options
from monitor.cli.console import count, moment, write
from monitor.cli.model import NO_MODELS
from monitor.cli.notify import NO_SMTP, mail_as_json
from monitor.cli.opening import one_or_all, transaction

if TYPE_CHECKING:
    from monitor.jobs.schedule.status import Standing

_MOST_MAIL = 5
_MOST_ATTEMPTS = 50


def status(
    name: options.OneOrAll = None,
    log: Annotated[bool, typer.Option("--attempts", help="List the latest attempts.")] = False,
    now: options.Now = None,
    as_json: options.Json = False,
) -> None:
    """Show what ran, what is due, what failed and what mail waits.

    \b
    Examples:
      monitor status
      monitor status personal-loans --attempts
    """
    from monitor.jobs.notify import smtp
    from monitor.jobs.schedule.status import standing
    from monitor.store import attempts

    with transaction() as session:
        session = replace(session, now=now or session.now)
        found = [
            (standing(session, model), attempts.recent(session, model, _MOST_ATTEMPTS * log))
            for model in one_or_all(session, name)
        ]
    if as_json:
        console.write_json(
            [
                _as_json(each, smtp.is_set_up()) | {"attempts": list(map(asdict, tried))}
                for each, tried in found
            ]
        )
        return
    for each, tried in found:
        _show(each)
        if tried:
            rows = ((moment(a.created_at), a.job, a.outcome, a.summary) for a in tried)
            console.table(("When", "Job", "Outcome", "What"), rows)
        write()
    if not found:
        write(NO_MODELS)
    if not smtp.is_set_up():
        write(NO_SMTP)


def _show(found: "Standing") -> None:
    from monitor.jobs import pulling
    from monitor.jobs.schedule import due

    def line(label: str, text: str) -> None:
        write(f"  {label:<9}" + text.replace("\n", "\n" + " " * 11))

    model, run, pull = found.model, found.latest, found.last_pull
    write(model.name + (f" (retired after {model.last_month})" if model.last_month else ""))
    if pulling.has_sources(model):
        line("Pulled", f"{moment(pull.created_at)}. {pull.summary}" if pull else "Never")
    ran = run and f"{run.month}, version {run.version}: {run.status}, at {moment(run.created_at)}"
    line("Ran", ran or "Nothing yet")
    if owed := found.outstanding:
        span = months.span([month.month for month in owed])
        line("Due", f"{span} ({count(len(owed), 'month')}), since {owed[0].due_day}")
    if found.next_month:
        line("Next", f"{found.next_month}, on {due.due_day(model.spec, found.next_month)}")
    for streak in found.failing:
        last, since = streak.last, moment(streak.first.created_at)
        said = f"{last.job}, {count(streak.count, 'attempt')} since {since}. {last.summary}"
        label = "Waiting" if last.outcome == "held" else "Failed"
        line(label, "\n".join(filter(None, [said, last.detail])))
    states = [mail.state for mail in found.mail]
    counts = [f"{states.count(state):,} {state}" for state in sorted(set(states))]
    line("Mail", ", ".join(counts) or "None yet")
    for mail in found.undelivered[-_MOST_MAIL:]:
        line("", f"{mail.id}: {mail.subject}")
        for recipient in mail.recipients:
            if (state := mail.state_for(recipient)) != "sent":
                why = tries[-1].detail if (tries := mail.tries(recipient)) else None
                line("", f"  {recipient}: {state}" + (f". {why}" if why else ""))
    for key in ("alerts", "reports"):
        if not getattr(model.spec.notify, key):
            line("Note", f"Nobody is emailed its {key}: list them as {key} under [notify].")


def _as_json(found: "Standing", smtp: bool) -> dict[str, Any]:
    run = found.latest
    return {
        "model": found.model.name,
        "retired_after": found.model.last_month,
        "last_pull": found.last_pull and asdict(found.last_pull),
        "last_run": run and {"month": run.month, "version": run.version, "status": run.status},
        "due": [{"month": each.month, "due_day": each.due_day} for each in found.outstanding],
        "next_month": found.next_month,
        "failing": [
            asdict(streak.last) | {"count": streak.count, "since": streak.first.created_at}
            for streak in found.failing
        ],
        "undelivered": list(map(mail_as_json, found.undelivered)),
        "smtp": smtp,
    }
