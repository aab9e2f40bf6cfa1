"""`monitor demo`: the whole job, on a synthetic book."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from monitor.cli import console, display, serving

if TYPE_CHECKING:
    from monitor.store.database import Database


def demo(
    folder: Annotated[Path, typer.Option(help="Where its files go.")] = Path("monitor-demo"),
    serve: Annotated[
        bool, typer.Option("--serve", help="Then serve its web pages, and print sign-in links.")
    ] = False,
    port: Annotated[int, typer.Option(min=1, max=65535, help="For --serve.")] = serving.PORT,
) -> None:
    """Run the whole job on a synthetic book, and write its report.

    It has a database of its own, in its folder, and does not touch your models.

    \b
    Examples:
      monitor demo
      monitor demo --serve
    """
    from monitor.demo import book, story
    from monitor.store.database import connect

    console.say(f"Making a synthetic book of {len(book.MONTHS)} months. No loan in it is real.")
    home = folder / "database"
    with connect(home=home) as database:
        calendar = story.calendar(database)
        console.say(calendar.story + "\n")
        with console.progress("Loading, running and rendering", "steps", story.STEPS) as advance:
            stored, pdf = story.play(database, calendar, folder, advance)
        display.runs(stored)
        console.write(f"\nThe report on the synthetic book: {pdf}")
        if serve:
            _serve(database, port)
            return
    console.write(f"Its model file and data are in {folder}. To look further, try:")
    console.write(f"  MONITOR_HOME={shlex.quote(str(home))} monitor show {book.NAME}")
    console.write(f"  monitor demo --serve --folder {shlex.quote(str(folder))}")


def _serve(database: "Database", port: int) -> None:
    from monitor.demo.people import ACCOUNTS
    from monitor.jobs import access

    with database.session() as session:
        paths = {role: access.sign_in_link(session, name) for role, name in ACCOUNTS.items()}
    console.write("\nOpen a link to sign in. Each works once; a new start prints new ones.")
    for role, path in paths.items():
        console.write(f"  {role:9} http://{serving.HOST}:{port}{path}")
    sys.stdout.flush()
    serving.serve_pages(database, port)
