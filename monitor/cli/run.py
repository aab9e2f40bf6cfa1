"""`monitor run`: evaluates stored months."""

from typing import Annotated

import typer

from monitor import months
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
    Breaches that open, worsen or clear are sent in one email to the model's notify.alerts.

    \b
    Examples:
      monitor run personal-loans
      monitor run personal-loans --month 2025-06 --fail-on red
      monitor run personal-loans --all
    """
    if month and every:
        raise InputError("Give either --month or --all.")
    from monitor.cli.notify import deliver
    from monitor.jobs.notify.breaches import announce
    from monitor.jobs.run import Runner, months_to_run
    from monitor.store import attempts, models, runs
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
                    if each == chosen[-1]:
                        announce(session, models.get(session, name))
                advance(1)
        with database.session() as session:
            if as_json:
                results = [runs.result(session, ran.run) for ran in done]
                console.write_json(results if every else results[0])
            elif every:
                display.runs(ran.run for ran in done)
            else:
                display.evaluation(runs.evaluation(session, done[0].run))
            if "pull" in attempts.failing(session, models.get(session, name)):
                console.say(f"Data may be missing: a pull is not done. See: monitor status {name}")
        deliver(database)
    added = sum(ran.added for ran in done)
    if added:
        report = f"monitor report {name} --month {chosen[-1]}"
        console.say(f"Stored {console.count(added, 'new result')}. For the PDF: {report}")
    elif purged := [ran.run.month for ran in done if ran.purged]:
        console.say(f"No version was added. Rows that {months.span(purged)} used have been purged.")
    else:
        console.say("The inputs are unchanged, so no version was added.")
    options.exit_on_breach(fail_on, (ran.run.status for ran in done))
