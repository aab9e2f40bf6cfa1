"""Timings that have no target, but size an installation."""

from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg

from benchmarks.speed import books
from benchmarks.speed.jobs import MILLION, MONTH, YEAR, lender, show
from benchmarks.speed.measure import once, side

SEEN = ["--as-of", "2025-01-01"]


def commands(folder, _repeats):
    """Every other command, on a year of CSV files with random ids and a window of six months."""
    for size in (2_000, MONTH):
        print(f"  {size:,} loans a month, and ten times that at launch")
        launch = books.loans(folder, "2020-01", 10 * size, suffix=".csv", random_ids=True)
        files = [books.loans(folder, m, size, suffix=".csv", random_ids=True) for m in YEAR]
        model = books.model_file(folder, window=6)
        with lender(folder, window=6) as (_uri, monitor), TemporaryDirectory(dir=folder) as place:
            out = Path(place)
            for words in (
                ["init", launch, "--window-months", "6", "-o", out / "model.toml"],
                ["check", model, "--baseline", launch, "--loans", files[-1], *SEEN],
                ["scorecard", "fit", books.model_file(folder), launch, "-o", out / "points.csv"],
                ["baseline", "set", "speed", launch, *SEEN],
                ["load", "speed", *files, *SEEN],
                ["run", "speed", "--all"],
                ["report", "speed", "-o", out / "report.pdf"],
                *([name, "speed"] for name in ("show", "history", "diff", "rules", "replay")),
                ["terrain", "speed", "x0", "x1", "-o", out / "terrain.pdf"],
                ["strategy", "speed", "x0", "x1", "-o", out / "strategy.xlsx"],
                ["recalibrate", "speed"],
                ["committee", "--month", YEAR[-1], "-o", out / "committee.pdf"],
                ["status"],
                ["verify"],
                ["export", "speed", "-o", out / "pack.zip"],
                ["backup", out / "backup.zip"],
                ["purge", "speed", "--before", YEAR[2], "--reason", "Timing", "--yes"],
            ):
                show(words[0], monitor(*words))


def unordered(folder, _repeats):
    """Loads of 1,000,000 loans on a growing history, with rising ids and with random ones."""
    for random_ids in (False, True):
        with lender(folder) as (_uri, monitor):
            for before, month in enumerate(YEAR[:6]):
                file = books.loans(folder, month, MILLION, random_ids=random_ids)
                title = f"{'random' if random_ids else 'rising'} ids, {before * MILLION:,} stored"
                show(title, monitor("load", "speed", file))


def pooled(folder, _repeats):
    """A month of 10,000,000 loans, with three matured cohorts of that size."""
    with lender(folder, window=1) as (uri, monitor):
        monitor("baseline", "set", "speed", books.loans(folder, "2020-01", MILLION), *SEEN)
        for month in YEAR[:5]:
            file = books.loans(folder, month, 10 * MILLION)
            show(f"load {month}", monitor("load", "speed", file, *SEEN))
        ran = show("run", monitor("run", "speed", "--json"))
        assert ran.answer["performance"]["loans"] == 30 * MILLION
        with psycopg.connect(uri) as connection:
            (size,) = connection.execute("SELECT pg_database_size(current_database())").fetchone()
        print(f"  {size / (51 * MILLION):.0f} bytes stored for each loan and its outcome")


def spark(folder, _repeats):
    """A full evaluation in local Spark. CPU and memory leave out Spark's own processes."""
    launch = books.loans(folder, "2020-01", MILLION)
    for size in (MILLION, 10 * MILLION):
        month = books.loans(folder, YEAR[0], size)
        show(
            f"{size:,} loans", once([*side("with_spark"), books.model_file(folder), launch, month])
        )
