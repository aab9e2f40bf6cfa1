"""Commands for governance."""

import typer

app = typer.Typer()
