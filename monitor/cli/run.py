"""`monitor run`: evaluates stored months."""

from typing import Annotated

import typer

from monitor.cli import console, display, options
from monitor.errors import InputError


def run(
    name: options.Name,
    month: options.MonthToRun = None,
    every: Annotated[bool, typer.Option("--all", help="Every finished month, in order.")] = False,
    as_json: options.Json = False,
    fail_on: options.FailOn = None,
) -> None:
    """Evaluate a month and store the result.

    A month gets a new version only if its loans, outcomes, model file or baseline have changed.

    \b
    Examples:
      monitor run personal-loans
      monitor run personal-loans --month 2025-06 --fail-on red
      monitor run personal-loans --all
    """
    if month and every:
        raise InputError("Give either --month or --all.")
    from monitor.jobs.run import Runner, months_to_run
    from monitor.store import runs
    from monitor.store.database import connect

    with connect() as database:
        runner, done = Runner(), []
        with database.session() as session:
            chosen = [month] if month else months_to_run(session, name, runner)
        chosen = chosen if every else chosen[-1:]
        with console.progress("Running", "months", len(chosen)) as advance:
            for each in chosen:
                with database.session() as session:
                    done.append(runner.run(session, name, each))
                advance(1)
        with database.session() as session:
            if as_json:
                results = [runs.result(session, ran.run) for ran in done]
                console.write_json(results if every else results[0])
            elif every:
                display.runs(ran.run for ran in done)
            else:
                display.evaluation(runs.evaluation(session, done[0].run))
    added = sum(ran.added for ran in done)
    if added:
        report = f"monitor report {name} --month {chosen[-1]}"
        console.say(f"Stored {console.count(added, 'new result')}. For the PDF: {report}")
    else:
        console.say("The inputs are unchanged, so no version was added.")
    options.exit_on_breach(fail_on, (ran.run.status for ran in done))
