"""The `monitor` command. Each command parses, calls a job, and shows what came back.

Commands import what they need when they run, so that `--help` is quick.
"""

import atexit
import gc
import os
import sys

import typer

from monitor.cli import (
    access,
    backup,
    baseline,
    breach,
    change,
    check,
    committee,
    demo,
    finding,
    init,
    load,
    model,
    notify,
    proof,
    results,
    ridges,
    run,
    schedule,
    scorecard,
    serving,
    sign_off,
    status,
)
from monitor.errors import MonitorError

app = typer.Typer(
    name="monitor",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # a traceback's variables could hold loans or secrets
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (
    *(demo.demo, init.init, check.check, load.load, run.run),
    *(results.show, results.history, results.diff, results.report, committee.committee),
    *(ridges.rules, ridges.terrain, ridges.strategy),
    *(schedule.pull, schedule.tick, status.status, serving.serve, backup.backup, backup.restore),
    *(proof.verify, proof.replay, proof.export, proof.purge),
):
    app.command()(command)
for group in (
    *(model.app, baseline.app, scorecard.app, notify.app, access.user_app, access.token_app),
    *(sign_off.app, breach.app, finding.app, change.app),
):
    app.add_typer(group)


@app.callback(invoke_without_command=True)
def _about(version: bool = typer.Option(False, "--version", help="Show the version.")) -> None:
    """Monthly validation of credit scorecards.

    \b
    From a launch sample and a file of scored loans to a report:
      monitor model add model.toml
      monitor baseline set NAME launch.csv
      monitor load NAME loans.csv
      monitor run NAME
      monitor report NAME -o report.pdf
    """
    if version:
        from monitor.version import VERSION

        typer.echo(f"scorecard-monitor {VERSION}")
        raise typer.Exit


def main() -> None:
    # Imports and page layout make many objects and little garbage, and no matrix here is large.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)  # spares the last collection, of what goes anyway
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        app()
    except MonitorError as error:
        from monitor.cli.console import say

        say(f"Error: {error}")
        sys.exit(error.exit_status)
