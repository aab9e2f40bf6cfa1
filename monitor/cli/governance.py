"""The commands of governance and proof, gathered."""

import typer

from monitor.cli import breach, change, finding, proof, sign_off

app = typer.Typer()
for command in (proof.verify, proof.replay, proof.export, proof.purge):
    app.command()(command)
for group in (sign_off, breach, finding, change):
    app.add_typer(group.app)
