"""Commands run under an operating-system account. Those that speak for a person ask who it is."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from monitor.cli import console
from monitor.cli.opening import transaction
from monitor.errors import InputError

if TYPE_CHECKING:
    from monitor.store.database import Session
    from monitor.store.proposals import Proposal

_USER = typer.Option(
    "--user", help="Who you are. The password is asked for, or read from standard input."
)
User = Annotated[str, _USER]
OptionalUser = Annotated[str | None, _USER]
Comment = Annotated[str | None, typer.Option("--comment", help="It is kept for the auditors.")]


@contextmanager
def acting_as(name: str | None) -> Iterator["Session"]:
    """A transaction of that user's; with no name, of the account's."""
    if name is None:
        with transaction() as session:
            yield session
        return
    from monitor.jobs import access

    password = console.password(f"Password of {name}")
    with transaction() as session:
        user = access.authenticate(session, name, password)
        if user is None:
            raise InputError("The name or the password is wrong, or the user is disabled.")
        yield replace(session, actor=user.name)


def say_pending(proposal: "Proposal") -> None:
    number = proposal.id
    console.say(f"Proposal {number} for {proposal.model} is pending. It is not yet in force.")
    if proposal.sponsor is None:
        console.say(
            f"A user must put their name to it: monitor change sponsor {number} --user NAME"
        )
    console.say(f"A second person approves it with: monitor change approve {number} --user NAME")
