"""`monitor change`: proposed model files and baselines."""

from typing import Annotated, Any

import typer

from monitor.cli import console, options, signing
from monitor.cli.opening import transaction

app = typer.Typer(
    name="change", no_args_is_help=True, help="Decide on proposed model files and baselines."
)

Number = Annotated[int, typer.Argument(metavar="NUMBER", help="The proposal's number.")]


@app.command("list")
def list_proposals(name: options.OneOrAll = None, as_json: options.Json = False) -> None:
    """List the proposals, and what each changes.

    \b
    Example:
      monitor change list personal-loans
    """
    from monitor.jobs.governance import changes
    from monitor.store import models

    with transaction() as session:
        listed: list[dict[str, Any]] = [
            {
                "number": proposal.id,
                "model": proposal.model,
                "kind": proposal.kind,
                "state": proposal.state,
                "sponsor": proposal.sponsor,
                "decided_by": proposal.decision and proposal.decision.created_by,
                "reason": proposal.reason,
                "changes": "\n".join(changes.describe(session, proposal)),
            }
            for proposal in changes.every(session, models.get(session, name) if name else None)
        ]
    headers = ("No.>", "Model", "Of", "State", "Sponsor", "Decided by", "Reason", "Changes")
    console.listing(listed, headers, "Nothing has been proposed.", as_json)


@app.command()
def sponsor(number: Number, user: signing.User) -> None:
    """Put your name to a proposal that was made without --user.

    \b
    Example:
      monitor change sponsor 3 --user analyst
    """
    from monitor.jobs.governance import changes

    with signing.acting_as(user) as session:
        proposal = changes.sponsor(session, number)
    signing.say_pending(proposal)


@app.command()
def approve(number: Number, user: signing.User, comment: signing.Comment = None) -> None:
    """As an approver, put another person's proposal in force.

    \b
    Example:
      monitor change approve 3 --user head-of-risk
    """
    from monitor.jobs.governance import changes

    with signing.acting_as(user) as session:
        proposal = changes.approve(session, number, comment)
    console.say(f"Proposal {number} is in force. The next report of {proposal.model} will say so.")


@app.command()
def reject(number: Number, user: signing.User, comment: signing.Comment = None) -> None:
    """As an approver, turn a proposal down, and say why.

    \b
    Example:
      monitor change reject 3 --comment "The limit is too wide" --user head-of-risk
    """
    from monitor.jobs.governance import changes

    with signing.acting_as(user) as session:
        changes.reject(session, number, comment)
    console.say(f"Rejected proposal {number}.")


@app.command()
def withdraw(number: Number, user: signing.User, comment: signing.Comment = None) -> None:
    """Take back a proposal of your own.

    \b
    Example:
      monitor change withdraw 3 --user analyst
    """
    from monitor.jobs.governance import changes

    with signing.acting_as(user) as session:
        changes.withdraw(session, number, comment)
    console.say(f"Withdrew proposal {number}.")
