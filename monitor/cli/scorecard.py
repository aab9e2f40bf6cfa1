"""`monitor scorecard`, `monitor scale` and `monitor recalibrate`."""

import math
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from monitor.cli import console, options, scorecard_display
from monitor.cli.opening import transaction
from monitor.errors import InputError
from monitor.output import write_file

if TYPE_CHECKING:
    from monitor.spec.scale import Scale

app = typer.Typer()
cards = typer.Typer(name="scorecard", help="Fit or import a points table.", no_args_is_help=True)
app.add_typer(cards)

Force = Annotated[bool, typer.Option("--force", help="Replace files that exist.")]
TableOut = Annotated[Path, typer.Option("--output", "-o", help="Where to write the points table.")]


def _refuse_to_replace(force: bool, *paths: Path) -> None:
    for path in paths:
        if path.exists() and not force:
            raise InputError(f"{path} already exists. Choose another name, or add --force.")


@cards.command()
def fit(
    spec: Annotated[Path, typer.Argument(metavar="SPEC", help="The model file.")],
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Loans with their outcomes.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Default: the model file's table, or points.csv."),
    ] = None,
    baseline: Annotated[
        Path | None,
        typer.Option(help="For the held-out loans. Default: holdout.parquet, beside the table."),
    ] = None,
    holdout: Annotated[
        float, typer.Option(min=0.01, max=0.9, help="The share held out: the latest loans.")
    ] = 0.2,
    bins: Annotated[int, typer.Option(min=2, max=50, help="For each numeric feature.")] = 10,
    as_of: options.AsOf = None,
    force: Force = False,
    as_json: options.Json = False,
) -> None:
    """Fit a scorecard on the model file's features, outcome and scale.

    \b
    Example:
      monitor scorecard fit model.toml history.csv
    """
    import pyarrow as pa
    import pyarrow.parquet as pq

    from monitor.scorecard import development
    from monitor.spec import points

    model = development.model_file(spec)
    assert model.scorecard
    output = output or spec.parent / model.scorecard.table
    baseline = baseline or output.with_name("holdout.parquet")
    if len({path.resolve() for path in (spec, file, output, baseline)}) < 4:
        raise InputError("The table and the held-out loans each need a file of their own.")
    _refuse_to_replace(force, output, baseline)
    with console.progress("Fitting"):
        made = development.develop(model, file, holdout=holdout, bins=bins, as_of=as_of)
    pq.write_table(made.holdout, sink := pa.BufferOutputStream())
    write_file(baseline, sink.getvalue().to_pybytes())
    write_file(output, points.to_csv(made.rows))
    if as_json:
        console.write_json(made.figures.model_dump(mode="json"))
    else:
        scorecard_display.fitted(made.figures)
    console.say(f"Wrote {output} and {baseline}")
    scorecard_display.after_fitting(spec, model, made.figures, output, baseline, as_of)


@cards.command("import")
def import_table(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The table, saved as CSV.")],
    output: TableOut = Path("points.csv"),
    special: Annotated[
        list[str] | None,
        typer.Option(metavar="FEATURE[:BIN]=CODE", help="One of OptBinning's special codes."),
    ] = None,
    base_points: Annotated[
        float | None, typer.Option(help="OptBinning's intercept_, with intercept_based=True.")
    ] = None,
    force: Force = False,
) -> None:
    """Convert a table from OptBinning or scorecardpy, or check a plain one.

    \b
    Examples:
      monitor scorecard import card.csv -o points.csv
      monitor scorecard import optbinning.csv --special income=-999
    """
    from monitor.scorecard import importing
    from monitor.spec import points

    codes = defaultdict(list)
    for entry in special or ():
        name, _equals, code = entry.rpartition("=")
        if not (name and code):
            raise InputError(f"--special {entry}: write FEATURE=CODE, such as income=-999.")
        codes[name.strip()].append(code.strip())
    imported = importing.read(file, codes, base_points)
    _refuse_to_replace(force, output)
    write_file(output, points.to_csv(imported.rows))
    scorecard_display.imported(imported, output)


@app.command()
def scale(
    spec: Annotated[
        Path | None, typer.Argument(metavar="[SPEC]", help="A model file that has a [scale].")
    ] = None,
    base_score: Annotated[float | None, typer.Option(help="The points at the odds below.")] = None,
    odds: Annotated[
        float | None, typer.Option("--odds", "--good-to-bad-odds", help="Goods for each bad.")
    ] = None,
    pdo: Annotated[float | None, typer.Option(help="The points that double the odds.")] = None,
    score: Annotated[list[float] | None, typer.Option(help="Points to turn into a PD.")] = None,
    pd: Annotated[list[float] | None, typer.Option(help="A PD to turn into points.")] = None,
    as_json: options.Json = False,
) -> None:
    """Convert between points and PD, or print the whole table.

    \b
    Examples:
      monitor scale model.toml
      monitor scale --base-score 600 --odds 50 --pdo 20 --score 650 --pd 0.02
    """
    import numpy as np

    from monitor.analysis.scale import to_pd, to_points

    chosen = _scale(spec, base_score, odds, pdo)
    assert chosen.line and chosen.pdo and chosen.base_score is not None
    if not all(0 < chance < 1 for chance in pd or ()):
        raise InputError("--pd must lie between 0 and 1: write 0.02 for 2%.")
    scores = np.append(score or [], to_points(np.array(pd or []), chosen.line))
    if not len(scores):  # a doubling at each step, from a PD of about 80% to one of about 0.05%
        even = round((chosen.line[0] - chosen.base_score) / chosen.pdo)
        scores = chosen.base_score + chosen.pdo * np.arange(even - 2, even + 12)
    pds = to_pd(scores, chosen.line)
    if not (pds > 1e-300).all() or not np.isfinite(scores).all():
        raise InputError("--score is far outside this scale. Check the scale and the score.")
    steps = [
        {"score": points, "pd": chance, "good_to_bad_odds": (1 - chance) / chance}
        for points, chance in zip(scores.tolist(), pds.tolist(), strict=True)
    ]
    if as_json:
        console.write_json({"offset": chosen.line[0], "factor": chosen.line[1], "table": steps})
    else:
        scorecard_display.scale(chosen.line, steps)


def _scale(path: Path | None, *given: float | None) -> "Scale":
    from monitor.spec import Spec
    from monitor.spec.scale import Scale

    match given:
        case (None, None, None) if path:
            if (found := Spec.load(path).scale) and found.line:
                return found
            raise InputError(f"{path}: add base_score, good_to_bad_odds and pdo under [scale].")
        case (float(base), float(odds), float(pdo)) if not path:
            if not math.isfinite(base + odds + pdo) or min(odds, pdo) <= 0:
                raise InputError("The scale needs finite numbers, and --odds and --pdo above zero.")
            return Scale(base_score=base, good_to_bad_odds=odds, pdo=pdo)
    raise InputError("Give either a model file, or all of --base-score, --odds and --pdo.")


@app.command()
def recalibrate(
    name: options.Name,
    month: Annotated[
        str | None, options.month_option("--month", "Use only cohorts that had matured by then.")
    ] = None,
    cohorts: Annotated[int, typer.Option(min=1, help="How many matured months to fit on.")] = 6,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Also write the table here, as CSV.")
    ] = None,
    force: Force = False,
    as_json: options.Json = False,
) -> None:
    """Propose a new score-to-PD table and scale. Nothing is applied.

    \b
    Example:
      monitor recalibrate personal-loans -o proposal.csv
    """
    from monitor.jobs import recalibration

    _refuse_to_replace(force, *filter(None, [output]))
    with transaction() as session, console.progress("Recalibrating"):
        proposal = recalibration.propose(session, name, month, cohorts)
    if output and not proposal.table:
        console.say(f"No change is proposed, so {output} was not written.")
    elif output:
        lines = [f"{step.score:.10g},{step.pd:.6g}\n" for step in proposal.table]
        header = "score,pd\n" if proposal.score_unit == "points" else "current_pd,pd\n"
        write_file(output, "".join([header, *lines]).encode())
        console.say(f"Wrote {output}")
    if as_json:
        console.write_json(proposal.model_dump(mode="json"))
    else:
        scorecard_display.proposal(proposal)
