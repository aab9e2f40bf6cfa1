"""Commands for operations."""

import typer

app = typer.Typer()
