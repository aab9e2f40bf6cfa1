"""`monitor init`: a first model file, drafted from the user's own data."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from monitor import clock
from monitor.cli import options
from monitor.cli.console import say
from monitor.errors import InputError
from monitor.output import write_file


def init(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A file of scored loans.")],
    output: Annotated[
        Path | None,
        options.output_option("Or - for standard output. Default: model.toml, if there is none."),
    ] = None,
    window_months: Annotated[
        int | None,
        typer.Option(min=0, max=600, help="The outcome window; 0 if the outcomes are final."),
    ] = None,
    sheet: Annotated[str | None, typer.Option(help="The sheet of a workbook.")] = None,
    encoding: Annotated[str | None, typer.Option(help="Needed only for a rare one.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the output file.")] = False,
) -> None:
    """Draft a model file from a data file.

    \b
    Examples:
      monitor init loans.csv
      monitor init export.xlsx --window-months 12 -o cards.toml
    """
    from pydantic import ValidationError

    from monitor.intake.draft import OPEN, draft
    from monitor.spec.input import Input

    target = output or Path("model.toml")
    printed_only = str(target) == "-"
    taken = not printed_only and target.exists() and not force
    if taken and output and target.stat().st_size:
        raise InputError(f"{target} already exists. Choose another name, or add --force.")
    try:
        settings = Input(sheet=sheet, encoding=encoding)
    except ValidationError as error:
        raise InputError(f"--encoding {encoding} is not known; try utf-8 or gb18030.") from error
    drafted = draft(
        file,
        today=clock.now().astimezone().date(),
        window_months=_ask_window if window_months is None else lambda: window_months,
        settings=settings,
    )
    written = not printed_only and (output is not None or not taken)
    if written:
        write_file(target, drafted.text.encode())
        say(f"Drafted {target}. Its contents are guesses: read it through.")
    if not written or (output is None and not sys.stdout.isatty()):
        typer.echo(drafted.text.encode(), nl=False)
    if taken and not written and target.stat().st_size != len(drafted.text.encode()):
        say(f"{target} already exists, and was left as it is. Use -o to name another file.")
    for reason, names in drafted.left_out.items():
        say(f"Left out ({reason}): {', '.join(map(repr, names))}")
    if drafted.open_keys:
        say(f'Still needed, and marked "{OPEN}": {", ".join(drafted.open_keys)}')
    say(f"Next: monitor check {target if written else 'MODEL.toml'} --baseline FILE --loans FILE")


def _ask_window() -> int | None:
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        return None
    question = "Outcome window in months (0 if outcomes are final; Enter to decide later)"
    while True:
        answer = typer.prompt(question, default="", show_default=False, err=True).strip()
        if not answer or (answer.isdecimal() and int(answer) <= 600):
            return int(answer) if answer else None
        say("Give a whole number from 0 to 600.")
