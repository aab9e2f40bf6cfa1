"""`monitor verify`, `replay`, `export` and `purge`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from monitor import months
from monitor.cli import console, options, signing
from monitor.cli.opening import one_or_all, transaction
from monitor.errors import InputError

if TYPE_CHECKING:
    from monitor.jobs.proof.purge import Purge
    from monitor.jobs.proof.replay import Replay

_MOST_MISMATCHES = 30


def verify(
    head: Annotated[
        str | None, typer.Option("--head", help="The hash printed in an earlier report or email.")
    ] = None,
    pack: Annotated[
        Path | None, typer.Option("--pack", help="Check this audit pack, and no database.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Check that the history has not been altered. Exits with 1 if it has.

    \b
    Examples:
      monitor verify
      monitor verify --head 412:9f2c...
      monitor verify --pack audit-pack.zip
    """
    from monitor.jobs.proof import pack_check
    from monitor.jobs.proof import verify as proof
    from monitor.store.database import connect

    with console.progress("Verifying"):
        if pack:
            done, only = pack_check.verify_pack(pack, head)
            rest = f"the records of {only or 'every model'}"
        else:
            with connect() as database:
                done = proof.verify(database, head)
            rest = f"{console.count(done.rows or 0, 'row')} of loans and outcomes"
    if as_json:
        console.write_json({"sound": done.is_sound, **asdict(done)})
    elif done.faults:
        console.write("The history is NOT as it was written.")
        for fault in done.faults:
            console.write(f"  {fault.message}")
        if len(done.faults) == proof.MOST_FAULTS:
            console.write("  There may be more.")
    else:
        console.write(f"Intact: {console.count(done.head.number or 0, 'event')}, and {rest}.")
        console.write(f"Head: {done.head}")
        if done.earlier_head_at:
            console.write(f"The earlier head is that of event {done.earlier_head_at}.")
        else:
            console.say("To rule out a rewritten chain, add --head from an old report or email.")
    if done.faults:
        raise typer.Exit(1)


def replay(
    name: options.Name,
    month: options.StoredMonth = None,
    version: options.Version = None,
    every: Annotated[bool, typer.Option("--all", help="Every version of every month.")] = False,
    as_json: options.Json = False,
) -> None:
    """Recompute a stored result from the rows of its time. Exits with 1 unless it is the same.

    \b
    Examples:
      monitor replay personal-loans --month 2025-06 --version 1
      monitor replay personal-loans --all
    """
    if every and (month or version):
        raise InputError("Give either --all, or --month and --version.")
    from monitor.jobs.proof import replay as proof
    from monitor.jobs.run import Runner
    from monitor.store import models, runs

    with transaction() as session:
        model, runner, done = models.get(session, name), Runner(), []
        chosen = [runs.get(session, model, month, version)]
        chosen = sorted(runs.every(session, model), key=lambda run: run.id) if every else chosen
        with console.progress("Replaying", "results", len(chosen)) as advance:
            for run in chosen:
                done.append(proof.replay(session, name, run.month, run.version, runner))
                advance(1)
    done.sort(key=lambda each: (each.run.month, each.run.version))
    if as_json:
        listed = [
            {"month": each.run.month, "version": each.run.version, "outcome": each.outcome}
            | {"mismatches": list(map(asdict, each.mismatches)), "purged": each.purged}
            for each in done
        ]
        console.write_json(listed if every else listed[0])
    else:
        for each in done:
            _write_replay(name, each)
    if not all(each.is_same for each in done):
        raise typer.Exit(1)


def _write_replay(name: str, done: "Replay") -> None:
    console.write(f"{name}, {done.run.month}, version {done.run.version}: {done.sentence}")
    if shown := done.mismatches[:_MOST_MISMATCHES]:
        rows = ((m.path, f"{m.stored!s:.200}", f"{m.replayed!s:.200}") for m in shown)
        console.table(("What", "Stored", "Replayed"), rows)
    if more := len(done.mismatches) - len(shown):
        console.write(f"And {more:,} more: add --json for them all.")


def export(
    name: options.OneOrAll = None,
    output: Annotated[
        Path, options.output_option("A new folder, or a file that ends in .zip.")
    ] = Path("audit-pack"),
    render: Annotated[
        bool, typer.Option("--render", help="First render the reports that never were.")
    ] = False,
) -> None:
    """Write an audit pack.

    It holds reports, results, model files, the log and checksums, and no loan rows.

    \b
    Example:
      monitor export personal-loans -o audit-2025.zip
    """
    from monitor.jobs import reporting
    from monitor.jobs.proof import pack
    from monitor.store import runs
    from monitor.store.database import connect

    with connect() as database, console.progress("Exporting"):
        with database.session() as session:
            chosen = one_or_all(session, name)
            stored = [(m, run) for m in chosen if render for run in runs.every(session, m)]
        for model, run in stored:
            with database.session() as session:
                reporting.report(session, model, run)
        packed = pack.export(database, output, name)
    held = (
        f"{console.count(packed.results, 'result')} and {console.count(packed.reports, 'report')}"
    )
    console.say(f"Wrote {output}: {held}. Head: {packed.head}")
    if packed.reports < packed.results:
        console.say("The other results never had a PDF made. To make them now, add --render.")


def purge(
    before: Annotated[str, options.month_option("--before", "The first month that stays.")],
    name: options.OneOrAll = None,
    reason: options.Reason = None,
    yes: Annotated[bool, typer.Option("--yes", help="Erase. Without it, only show.")] = False,
    user: signing.OptionalUser = None,
) -> None:
    """Erase old months of loan and outcome rows for good. Results and reports stay.

    \b
    Example:
      monitor purge personal-loans --before 2019-01 --reason "Seven-year rule" --yes
    """
    from monitor.jobs.proof import purge as proof
    from monitor.store import models
    from monitor.store.database import Lock

    with signing.acting_as(user) as session:
        names = [name] if name else [model.name for model in models.every(session)]
        session.lock(Lock.MODELS)
        for each in names:  # all before the chain's lock, which the first purge takes
            models.hold(session, each)
        done = {each: proof.purge(session, each, before, reason, act=yes) for each in names}
    for each, purged in done.items():
        _write_purge(each, purged, yes)
    if not yes and any(purged.months for purged in done.values()):
        console.say('Nothing was erased. To erase these for good, add --reason "..." --yes.')


def _write_purge(name: str, done: "Purge", acted: bool) -> None:
    if done.months:
        console.write(
            f"{name}: {'erased' if acted else 'would erase'} {console.count(done.loans, 'row')} of "
            f"loans and {done.outcomes:,} of outcomes, of {months.span(done.months)}."
        )
    else:
        console.write(f"{name}: nothing to erase.")
    for month, why in done.spared.items():
        console.write(f"  {month} stays: {why}.")
    if done.moved:
        console.write(f"  Rows that stay, as a month that stays has the same loan: {done.moved:,}.")
