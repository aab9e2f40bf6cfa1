"""`monitor sign-off`: two people sign a month's report."""

import hashlib
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from monitor.cli import console, options, signing
from monitor.cli.opening import transaction
from monitor.errors import InputError

app = typer.Typer(name="sign-off", no_args_is_help=True, help="Two people sign a month's report.")


class Opinion(StrEnum):
    keep = "keep"
    conditions = "conditions"
    recalibrate = "recalibrate"
    rebuild = "rebuild"


Month = Annotated[str, options.month_option("--month", "The month of the report.")]
OpinionOption = Annotated[Opinion, typer.Option("--opinion", help="What to do with the model.")]
Pdf = Annotated[
    Path | None, typer.Option("--pdf", help="The copy that you read; it must be the stored one.")
]


def _sha256(pdf: Path | None) -> str | None:
    try:
        return hashlib.sha256(pdf.read_bytes()).hexdigest() if pdf else None
    except OSError as error:
        raise InputError(f"Cannot read {pdf}: {error.strerror}.") from error


@app.command()
def prepare(
    name: options.Name,
    month: Month,
    opinion: OpinionOption,
    user: signing.User,
    comment: signing.Comment = None,
    version: options.Version = None,
    pdf: Pdf = None,
) -> None:
    """Sign first, as the preparer.

    \b
    Example:
      monitor sign-off prepare personal-loans --month 2025-06 --opinion keep --user analyst
    """
    from monitor.jobs.governance import sign_off

    with signing.acting_as(user) as session:
        sign_off.prepare(session, name, month, version, opinion.value, comment, _sha256(pdf))
    console.say(f"Prepared the sign-off of {name}, {month}. A second person must approve it.")


@app.command()
def approve(
    name: options.Name,
    month: Month,
    opinion: OpinionOption,
    user: signing.User,
    comment: signing.Comment = None,
    version: options.Version = None,
    pdf: Pdf = None,
) -> None:
    """Sign second, as an approver who is not the preparer.

    \b
    Example:
      monitor sign-off approve personal-loans --month 2025-06 --opinion keep --user head-of-risk
    """
    from monitor.jobs.governance import sign_off

    with signing.acting_as(user) as session:
        sign_off.approve(session, name, month, version, opinion.value, comment, _sha256(pdf))
    console.say(f"The report of {name} for {month} is signed off.")


@app.command("list")
def list_sign_offs(name: options.Name, as_json: options.Json = False) -> None:
    """List each version of each month, and who signed it.

    \b
    Example:
      monitor sign-off list personal-loans
    """
    from monitor.jobs.governance import sign_off
    from monitor.store import models, runs

    with transaction() as session:
        model = models.get(session, name)
        signed = sign_off.every(session, model)
        listed = [(r, signed.get(r.id, sign_off.SignOff())) for r in runs.every(session, model)]
    if as_json:
        console.write_json(
            [
                {"month": r.month, "version": r.version, "state": s.state} | asdict(s)
                for r, s in listed
            ]
        )
        return

    def said(signature: sign_off.Signature | None) -> str | None:
        if signature is None:
            return None
        return f"{signature.created_by}: {signature.opinion}. {signature.comment}"

    console.table(
        ("Month", "Version>", "Status", "Sign-off", "Preparer", "Approver"),
        (
            (r.month, r.version, r.status, s.state, said(s.prepared), said(s.approved))
            for r, s in listed
        ),
    )
