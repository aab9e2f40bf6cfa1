"""`monitor breach`: answers to amber and red lights."""

from datetime import date
from typing import Annotated, Any

import typer

from monitor import clock
from monitor.cli import console, options, signing
from monitor.cli.opening import transaction

app = typer.Typer(name="breach", no_args_is_help=True, help="List, acknowledge, accept breaches.")

Check = Annotated[str, typer.Argument(metavar="CHECK", help="Such as score_psi.")]
Subject = Annotated[str | None, typer.Option("--subject", help="The check's feature, if any.")]
Since = Annotated[
    str | None, options.month_option("--since", "Its first month, if not the latest.")
]


@app.command("list")
def list_breaches(name: options.Name, as_json: options.Json = False) -> None:
    """List a model's breaches, and who answered each.

    \b
    Example:
      monitor breach list personal-loans
    """
    from monitor.jobs.governance import breaches
    from monitor.store import models

    with transaction() as session:
        model = models.get(session, name)
        episodes, today = breaches.every(session, model), clock.today(model.spec, session.now)
    listed: list[dict[str, Any]] = []
    for episode in episodes:
        seen, accepted = episode.acknowledgement, episode.acceptance(today)
        listed.append(
            episode.key._asdict()
            | {"level": episode.level, "state": "accepted" if accepted else episode.state}
            | {"acknowledged_by": seen and seen.created_by}
            | {"accepted_until": accepted and accepted.until}
        )
    headers = ("Check", "Subject", "Since", "Light", "State", "Acknowledged by", "Accepted until")
    console.listing(listed, headers, f"{name} has had no breach.", as_json)


@app.command()
def acknowledge(
    name: options.Name,
    check: Check,
    user: signing.User,
    subject: Subject = None,
    since: Since = None,
    comment: signing.Comment = None,
) -> None:
    """Record that you have seen a breach.

    \b
    Example:
      monitor breach acknowledge personal-loans feature_psi --subject dti --user analyst
    """
    from monitor.jobs.governance import breaches
    from monitor.store import models

    with signing.acting_as(user) as session:
        key = breaches.find(session, models.get(session, name), check, subject, since).key
        breaches.acknowledge(session, name, key, comment)
    console.say(f"Acknowledged the breach of {key}.")


@app.command()
def accept(
    name: options.Name,
    check: Check,
    until: Annotated[date, options.day_option("--until", "The last day that it is accepted.")],
    user: signing.User,
    subject: Subject = None,
    comment: signing.Comment = None,
) -> None:
    """As an approver, accept an open breach for a time. Its light does not change.

    \b
    Example:
      monitor breach accept personal-loans score_psi --until 2030-03-31 \\
        --comment "The new channel was planned" --user head-of-risk
    """
    from monitor.jobs.governance import breaches
    from monitor.store import models

    with signing.acting_as(user) as session:
        key = breaches.find(session, models.get(session, name), check, subject).key
        breaches.accept(session, name, key, until, comment)
    console.say(f"Accepted the breach of {key}, until {until}.")
