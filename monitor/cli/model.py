"""`monitor model`: the models that are monitored."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from monitor import months
from monitor.cli import console, options, signing
from monitor.cli.opening import transaction

if TYPE_CHECKING:
    from monitor.store.ledger import Load

app = typer.Typer(name="model", no_args_is_help=True, help="Add, change, list and retire models.")

NO_MODELS = "There are no models. Add one with: monitor model add model.toml"


@app.command()
def add(spec: options.SpecFile) -> None:
    """Register a model.

    \b
    Example:
      monitor model add model.toml
    """
    from monitor.jobs import registry
    from monitor.spec import Spec

    parsed = Spec.load(spec)
    with transaction() as session:
        model, added = registry.add(session, parsed)
    if added:
        console.say(f"Added {model.name}. Next: monitor baseline set {model.name} FILE")
    else:
        console.say(f"{model.name} is already registered with this model file.")


@app.command()
def update(
    spec: options.SpecFile, reason: options.Reason = None, user: signing.OptionalUser = None
) -> None:
    """Store a new version of a model's file, or propose it where there is an approver.

    \b
    Example:
      monitor model update model.toml --reason "Monitor the sales channel too"
    """
    from monitor.jobs import registry
    from monitor.jobs.governance import changes
    from monitor.spec import Spec
    from monitor.store import proposals

    parsed = Spec.load(spec)
    with signing.acting_as(user) as session:
        if user:
            changes.require_proposer(session)
        model, changed = registry.update(session, parsed, reason)
        proposal = proposals.waiting(session, model, "model_file")
        if proposal and user and proposal.content["text"] == parsed.text:
            proposal = changes.sponsor(session, proposal.id)
    state = "is now at version" if changed else "is unchanged, at version"
    console.say(f"The model file of {model.name} {state} {model.version}.")
    if proposal:
        signing.say_pending(proposal)


@app.command("list")
def list_models(as_json: options.Json = False) -> None:
    """List the models, each with its latest result.

    \b
    Example:
      monitor model list --json
    """
    from monitor.store import models, runs

    with transaction() as session:
        latest = runs.latest(session)
        listed: list[dict[str, Any]] = [
            {
                "name": model.name,
                "title": model.spec.title,
                "version": model.version,
                "month": latest[model.id].month if model.id in latest else None,
                "status": latest[model.id].status if model.id in latest else None,
                "retired_after": model.last_month,
            }
            for model in models.every(session)
        ]
    headers = ("Name", "Title", "Model file>", "Latest month", "Status", "Retired after")
    console.listing(listed, headers, NO_MODELS, as_json)


@app.command()
def show(name: options.Name, version: options.Version = None) -> None:
    """Show a model's file, and its history of model files, baselines and loads.

    \b
    Example:
      monitor model show personal-loans --version 1
    """
    from monitor.store import baselines, models
    from monitor.store.ledger import Ledger

    with transaction() as session:
        model, files = models.get(session, name, version), models.versions(session, name)
        frozen, ledger = baselines.versions(session, model), Ledger.read(session, model)
    retired = f", retired after {model.last_month}" if model.last_month else ""
    console.write(f"# {model.name}, version {model.version}{retired}")
    console.write(model.text.replace("\r\n", "\n").rstrip() + "\n")
    console.table(
        ("Model file>", "Stored at", "By", "Reason"),
        ((f.version, console.moment(f.created_at), f.created_by, f.reason) for f in files),
    )
    if frozen:
        console.write()
        console.table(
            ("Baseline>", "Stored at", "By", "Loans>", "Sample", "Outcomes", "Reason"),
            (
                (
                    *(b.version, console.moment(b.created_at), b.created_by),
                    *(f"{b.facts.loans:,.0f}", b.facts.sample, b.facts.outcomes, b.reason),
                )
                for b in frozen
            ),
        )
    if ledger.loads:
        console.write()
        console.table(
            ("Load>", "Stored at", "By", "Kind", "What"),
            (
                (
                    load.number,
                    console.moment(load.created_at),
                    load.created_by,
                    load.kind,
                    _what(load),
                )
                for load in ledger.loads
            ),
        )


def _what(load: "Load") -> str:
    if receipt := load.contents.receipt:
        return f"{receipt.name}, {console.count(receipt.rows, 'row')}"
    if purged := load.contents.purged:
        return f"erased the rows of {months.span(purged.months)}: {load.reason}"
    return f"withdrew load {load.voids}: {load.reason}"


@app.command()
def retire(
    name: options.Name,
    reason: options.Reason = None,
    last_month: Annotated[
        str | None,
        options.month_option("--last-month", "The last that is due. Default: last month."),
    ] = None,
) -> None:
    """Stop monitoring a model. Its history stays.

    \b
    Example:
      monitor model retire personal-loans --reason "Replaced by the 2026 card"
    """
    from monitor.jobs import registry

    with transaction() as session:
        model = registry.retire(session, name, reason, last_month)
    console.say(f"Retired {model.name}. No month after {model.last_month} is due.")
