"""`monitor demo`: the whole job, on a synthetic book."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from monitor.cli import console, display


def demo(
    folder: Annotated[Path, typer.Option(help="Where its files go.")] = Path("monitor-demo"),
) -> None:
    """Run the whole job on a synthetic book, and write its report.

    It has a database of its own, in its folder, and does not touch your models.
    """
    from monitor.demo import book, story
    from monitor.store.database import connect

    console.say(f"Making a synthetic book of {len(book.MONTHS)} months. No loan in it is real.")
    console.say(book.STORY + "\n")
    home = folder / "database"
    bar = console.progress("Loading, running and rendering", "steps", story.STEPS)
    with connect(home=home) as database, bar as advance:
        stored, pdf = story.play(database, folder, advance)
    display.runs(stored)
    console.write(f"\nThe report on the synthetic book: {pdf}")
    console.write(f"Its model file and data are in {folder}. To look further, try:")
    console.write(f"  MONITOR_HOME={shlex.quote(str(home))} monitor show {book.NAME}")
