"""The terminal. Results go to standard output; messages and progress to standard error."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime

import typer

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_PIPED_WIDTH = 160
_COLOURS = {
    "green": "green",
    "amber": "bold yellow",
    "red": "bold red",
    "insufficient": "cyan",
    "not due": "dim",
}


def _printable(text: object) -> str:
    """Users' text must not be able to move the cursor or recolour the terminal."""
    plain = _CONTROLS.sub("?", str(text))
    encoding = sys.stdout.encoding or "utf-8"
    return plain.encode(encoding, "replace").decode(encoding)


def say(message: str) -> None:
    print(_printable(message), file=sys.stderr)


def write(text: str = "") -> None:
    print(_printable(text))


def write_json(value: object) -> None:
    print(json.dumps(value, allow_nan=False, default=lambda moment: moment.isoformat()))


def moment(when: datetime) -> str:
    return f"{when.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def count(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'' if number == 1 else 's'}"


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A header that ends in `>` is aligned right, and one named Light or Status is coloured."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for header in headers:
        right = header.endswith(">")
        grid.add_column(header.rstrip(">"), justify="right" if right else "left", overflow="fold")
    for row in rows:
        cells = [Text("" if value is None else _printable(value)) for value in row]
        for header, cell in zip(headers, cells, strict=True):
            if header in ("Light", "Status"):
                cell.plain = cell.plain.replace("_", " ")
                cell.stylize(_COLOURS.get(cell.plain, ""))
        grid.add_row(*cells)
    Console(width=None if sys.stdout.isatty() else _PIPED_WIDTH).print(grid)


def listing(
    entries: Sequence[Mapping[str, object]], headers: Sequence[str], empty: str, as_json: bool
) -> None:
    """Each entry's values are in the order of the headers."""
    if as_json:
        write_json(entries)
    elif entries:
        table(headers, (list(entry.values()) for entry in entries))
    else:
        say(empty)


def password(prompt: str, twice: bool = False) -> str:
    """Never an argument, which other users of the machine could read."""
    if sys.stdin.isatty():
        return str(typer.prompt(prompt, hide_input=True, confirmation_prompt=twice, err=True))
    return sys.stdin.readline().rstrip("\r\n")


@contextmanager
def progress(
    title: str, unit: str = "", total: int | None = None
) -> Iterator[Callable[[int], None]]:
    """A bar on a terminal, and nothing in a log. Call what it yields with each amount done."""
    if not sys.stderr.isatty():
        yield lambda _done: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    done = f"{{task.completed:,.0f}}{f' of {total:,}' if total else ''} {unit}" if unit else ""
    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn(done),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(_printable(title), total=total)
        yield lambda amount: bar.advance(task, amount)
