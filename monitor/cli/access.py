"""Commands for access."""

import typer

app = typer.Typer()
