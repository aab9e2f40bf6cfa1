"""The commands that run the service."""

import typer

from monitor.cli import backup, notify, schedule, serving, status

app = typer.Typer()
for command in (
    *(schedule.pull, schedule.tick, status.status, serving.serve),
    *(backup.backup, backup.restore),
):
    app.command()(command)
app.add_typer(notify.app)
