"""`monitor notify`: the outbox, and a test of the mail settings."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from monitor.cli import console, options
from monitor.cli.opening import one_or_all, transaction
from monitor.errors import InputError, MonitorError

if TYPE_CHECKING:
    from monitor.store.database import Database
    from monitor.store.outbox import Mail

app = typer.Typer(name="notify", no_args_is_help=True, help="Read, send and test email.")

NO_SMTP = (
    "No SMTP server is set up, so no email is sent: it waits in the outbox. Read it with "
    "`monitor notify list`, or set MONITOR_SMTP_URL and MONITOR_MAIL_FROM."
)


@app.command()
def test(
    name: options.OneOrAll = None,
    to: Annotated[list[str] | None, typer.Option(help="Only to this address.")] = None,
) -> None:
    """Send a test email to a model's readers, and a test event to its webhook.

    \b
    Examples:
      monitor notify test personal-loans
      monitor notify test --to me@example.com
    """
    from monitor.jobs.notify import trial

    if to:
        results = trial.email(to)
    else:
        with transaction() as session:
            chosen = one_or_all(session, name)
        results = trial.everyone(chosen)
    for recipient, (outcome, detail) in results.items():
        console.say(f"{recipient}: {outcome}" + (f". {detail}" if detail else ""))
    if any(outcome != "sent" for outcome, _detail in results.values()):
        raise MonitorError("The test did not reach everyone.")


@app.command("list")
def list_mail(name: options.OneOrAll = None, as_json: options.Json = False) -> None:
    """List the outbox: what was sent, and what waits.

    \b
    Example:
      monitor notify list personal-loans
    """
    from monitor.store import models, outbox

    with transaction() as session:
        mail = (
            outbox.every(session, models.get(session, name)) if name else outbox.everything(session)
        )
    if as_json:
        console.write_json(list(map(mail_as_json, mail)))
    elif mail:
        rows = ((m.id, console.moment(m.created_at), m.model, m.state, m.subject) for m in mail)
        console.table(("Mail>", "Written", "Model", "State", "Subject"), rows)
        console.say("To read one: monitor notify show NUMBER")
    else:
        console.say("The outbox is empty.")


@app.command()
def show(
    number: Annotated[
        int, typer.Argument(min=1, max=2**31 - 1, metavar="NUMBER", help="From `notify list`.")
    ],
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Write its HTML.")] = None,
) -> None:
    """Read one email, with each try at delivering it.

    \b
    Example:
      monitor notify show 12 --html mail.html
    """
    from monitor.output import write_file
    from monitor.store import outbox

    with transaction() as session:
        mail = outbox.get(session, number)
        if mail is None:
            raise InputError(f"There is no mail {number}. See: monitor notify list")
        body = outbox.body(session, mail)
    console.write(f"To: {', '.join(mail.recipients) or '(nobody)'}")
    console.write(f"Subject: {mail.subject}\nMessage-ID: {mail.message_id}")
    for each in mail.deliveries:
        said = f"{console.moment(each.created_at)}, {each.recipient}: {each.outcome}"
        console.write(f"Delivery: {said}" + (f". {each.detail}" if each.detail else ""))
    console.write("\n" + body.text)
    if html:
        write_file(html, body.html.encode())


@app.command()
def send(
    refused: Annotated[bool, typer.Option("--refused", help="Also to refused addresses.")] = False,
) -> None:
    """Send what waits in the outbox now.

    \b
    Example:
      monitor notify send --refused
    """
    from monitor.store import outbox
    from monitor.store.database import connect

    with connect() as database:
        with database.session() as session:
            if not any(refused or mail.state == "waiting" for mail in outbox.undelivered(session)):
                console.say("No mail waits.")
        if not deliver(database, refused):
            raise MonitorError("Some mail could not be delivered.")


def deliver(database: "Database", refused: bool = False) -> bool:
    """Send what waits, and say how it went. False if someone was tried and not reached."""
    from monitor.jobs.notify import sending

    counts = sending.send_waiting(database, refused_too=refused)
    if counts["sent"]:
        console.say(f"Delivered mail to {console.count(counts['sent'], 'recipient')}.")
    say_what_waits(database)
    return not (counts["deferred"] or counts["refused"])


def say_what_waits(database: "Database") -> None:
    from monitor.jobs.notify import smtp
    from monitor.store import outbox

    with database.session() as session:
        waiting = sum(mail.state == "waiting" for mail in outbox.undelivered(session))
    if waiting:
        why = "The next tick will try again." if smtp.is_set_up() else NO_SMTP
        console.say(f"Not yet sent: {console.count(waiting, 'email')}. {why}")


def mail_as_json(mail: "Mail") -> dict[str, Any]:
    breaches = [told.model_dump() for told in mail.breaches]
    return asdict(mail) | {"breaches": breaches, "state": mail.state}
