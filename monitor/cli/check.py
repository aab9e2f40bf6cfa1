"""`monitor check`: one evaluation, with no database."""

from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from monitor.cli import console, display, options


def check(
    spec: options.SpecFile,
    baseline: Annotated[Path, typer.Option(help="The launch sample.")],
    loans: Annotated[Path, typer.Option(help="Scored loans: the month, and its matured cohorts.")],
    outcomes: Annotated[Path | None, typer.Option(help="Outcomes, if they come apart.")] = None,
    month: options.MonthToRun = None,
    as_of: options.AsOf = None,
    baseline_as_of: Annotated[
        date | None,
        options.day_option("--baseline-as-of", "The baseline's --as-of, if it differs."),
    ] = None,
    sample: options.SampleOption = None,
    as_json: options.Json = False,
    pdf: Annotated[Path | None, typer.Option(help="Also write the report here.")] = None,
    fail_on: options.FailOn = None,
) -> None:
    """Evaluate one month from files, and store nothing.

    \b
    Examples:
      monitor check model.toml --baseline launch.csv --loans loans.csv --pdf june.pdf
      monitor check model.toml --baseline launch.csv --loans loans.csv \\
          --outcomes statuses.csv --as-of 2025-07-03 --month 2025-06 --json
    """
    from monitor.api import Baseline
    from monitor.spec import Spec

    with console.progress("Evaluating"):
        fitted = Baseline.fit(
            Spec.load(spec),
            baseline,
            as_of=baseline_as_of or as_of,
            sample=options.sample_kind(sample),
        )
        result = fitted.evaluate(loans, month, outcomes=outcomes, as_of=as_of)
    data = result.evaluation.data
    for receipt in data.receipts:
        display.set_aside(receipt)
    if data.unmatched_outcomes:
        console.say(f"{console.count(data.unmatched_outcomes, 'outcome')} matched no loan.")
    if pdf:
        with console.progress("Rendering the report"):
            result.to_pdf(pdf)
        console.say(f"Wrote {pdf}")
    if as_json:
        console.write_json(result.to_dict())
    else:
        display.evaluation(result.evaluation)
    options.exit_on_breach(fail_on, [result.status])
