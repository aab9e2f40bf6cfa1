"""`monitor baseline`: the launch sample that every month is held against."""

from pathlib import Path
from typing import Annotated

import typer

from monitor.cli import console, options, signing
from monitor.errors import InputError

app = typer.Typer(name="baseline", no_args_is_help=True, help="Freeze a model's launch sample.")

_OUTCOMES = {
    "open": "Its outcomes are not all known yet. KS and Gini will be held against it once they "
    "have been loaded, with: monitor load {name} FILE --outcomes",
    "incomplete": "Too many of its outcomes are unknown for KS and Gini to be held against it.",
}


@app.command("set")
def set_baseline(
    name: options.Name,
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="The launch sample.")
    ] = None,
    first: Annotated[str | None, options.month_option("--from", "Or stored loans, from...")] = None,
    last: Annotated[str | None, options.month_option("--to", "...to this month.")] = None,
    sample: options.SampleOption = None,
    as_of: options.AsOf = None,
    reason: options.Reason = None,
    user: signing.OptionalUser = None,
) -> None:
    """Freeze the baseline, from a file or from stored months. A later one needs a reason.

    Where there is an approver, a later one is a proposal until a second person approves it.

    \b
    Examples:
      monitor baseline set personal-loans launch.csv --sample holdout
      monitor baseline set personal-loans --from 2025-01 --to 2025-06 --reason "New policy"
    """
    from monitor.jobs import baseline
    from monitor.jobs.governance import changes

    kind = options.sample_kind(sample)
    with (
        signing.acting_as(user) as session,
        console.progress("Freezing the baseline", "rows") as advance,
    ):
        if user:
            changes.require_proposer(session)
        if file and not (first or last):
            frozen = baseline.set_from_file(
                session, name, file, sample=kind, as_of=as_of, reason=reason, progress=advance
            )
        elif first and last and not file:
            frozen = baseline.set_from_months(
                session, name, first, last, sample=kind, reason=reason
            )
        else:
            raise InputError("Give either a file, or both --from and --to.")
        if user and isinstance(frozen, changes.Proposal):
            frozen = changes.sponsor(session, frozen.id)
    if isinstance(frozen, changes.Proposal):
        signing.say_pending(frozen)
        return
    loans = console.count(frozen.facts.loans, "loan")
    console.say(f"Froze version {frozen.version} of the baseline of {name}: {loans}.")
    if note := _OUTCOMES.get(frozen.facts.outcomes):
        console.say(note.format(name=name))
