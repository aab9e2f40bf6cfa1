"""`monitor finding`: things to put right."""

from datetime import date
from typing import Annotated, Any

import typer

from monitor import clock
from monitor.cli import breach, console, options, signing
from monitor.cli.opening import one_or_all, transaction

app = typer.Typer(name="finding", no_args_is_help=True, help="Raise, follow and close findings.")

Number = Annotated[int, typer.Argument(metavar="NUMBER", help="The finding's number.")]
_OWNER = typer.Option("--owner", help="Who must put it right.")
_SEVERITY = typer.Option("--severity", help="low, medium or high.")
_DUE = options.day_option("--due", "By when.")


@app.command()
def add(
    name: options.Name,
    title: Annotated[str, typer.Argument(metavar="TITLE", help="What is to be put right.")],
    owner: Annotated[str, _OWNER],
    severity: Annotated[str, _SEVERITY],
    due: Annotated[date, _DUE],
    user: signing.User,
    check: Annotated[str | None, typer.Option("--check", help="The breach it comes from.")] = None,
    subject: breach.Subject = None,
    comment: signing.Comment = None,
) -> None:
    """Raise a finding. It is in every report until it is closed.

    \b
    Example:
      monitor finding add personal-loans "Recalibrate the card" --check calibration \\
        --owner "Model development" --severity high --due 2030-03-31 --user analyst
    """
    from monitor.jobs.governance import breaches, findings
    from monitor.store import models

    with signing.acting_as(user) as session:
        model = models.get(session, name)
        key = breaches.find(session, model, check or "", subject).key if check or subject else None
        finding = findings.add(session, name, title, owner, severity, due, comment, key)
    console.say(f"Raised finding {finding.number}.")


@app.command()
def update(
    number: Number,
    user: signing.User,
    owner: Annotated[str | None, _OWNER] = None,
    severity: Annotated[str | None, _SEVERITY] = None,
    due: Annotated[date | None, _DUE] = None,
    comment: signing.Comment = None,
) -> None:
    """Note progress, or change a finding. More time or a lower severity needs an approver.

    \b
    Example:
      monitor finding update 1 --due 2030-06-30 --comment "Waiting for data" --user head-of-risk
    """
    from monitor.jobs.governance import findings

    with signing.acting_as(user) as session:
        findings.change(session, number, comment, owner=owner, severity=severity, due=due)
    console.say(f"Updated finding {number}.")


@app.command()
def close(
    number: Number,
    evidence: Annotated[str, typer.Option("--evidence", help="What shows that it is put right.")],
    user: signing.User,
) -> None:
    """Close a finding.

    \b
    Example:
      monitor finding close 1 --evidence "Version 2 is live" --user analyst
    """
    from monitor.jobs.governance import findings

    with signing.acting_as(user) as session:
        findings.close(session, number, evidence)
    console.say(f"Closed finding {number}.")


@app.command("list")
def list_findings(name: options.OneOrAll = None, as_json: options.Json = False) -> None:
    """List the findings, open and closed.

    \b
    Example:
      monitor finding list personal-loans
    """
    from monitor.jobs.governance import findings

    with transaction() as session:
        listed: list[dict[str, Any]] = [
            {
                "number": finding.number,
                "model": model.name,
                "title": finding.title,
                "owner": finding.latest.owner,
                "severity": finding.latest.severity,
                "original_due": finding.original_due,
                "due": finding.latest.due,
                "state": finding.state(clock.today(model.spec, session.now)),
                "comment": finding.latest.comment,
            }
            for model in one_or_all(session, name)
            for finding in findings.every(session, model)
        ]
    headers = ("No.>", "Model", "Title", "Owner", "Severity", "First due", "Due", "State")
    console.listing(listed, (*headers, "Last comment"), "There are no findings.", as_json)
