"""One function a target. Each prints its costs, and its ratios beside their targets."""

import math
import sys
from contextlib import contextmanager
from tempfile import TemporaryDirectory

import psycopg

from benchmarks.speed import books
from benchmarks.speed.measure import MONITOR, best, once, peer_python, side
from monitor import months
from monitor.store.embedded import running

MILLION, MONTH = 1_000_000, 100_000
YEAR = months.between("2024-01", "2024-12")


def show(title, cost):
    print(f"  {title:44}{cost}", flush=True)
    return cost


def ratio(title, over, under, target):
    wall, cpu, memory = (
        getattr(over, key) / getattr(under, key) for key in ("wall", "cpu", "megabytes")
    )
    print(f"  {title:44}{wall:7.2f} x wall {cpu:7.2f} x CPU {memory:5.2f} x MB   target: {target}")


def agree(ours, theirs):
    """Numeric bins differ by tool, so the PSI that is compared is a category's."""
    for mine, other in zip(ours, theirs, strict=True):
        for name, value in other.items():
            assert math.isclose(mine[name], value, rel_tol=1e-6), (name, mine[name], value)


@contextmanager
def lender(folder, features=12, window=0):
    """A new server that stays up, with the model added: its URI, and a way to run commands."""
    with TemporaryDirectory(dir=folder) as home, running(folder / home) as uri:

        def monitor(*words):
            return once([*MONITOR, *words], MONITOR_DATABASE_URL=uri)

        monitor("model", "add", books.model_file(folder, features, window))
        yield uri, monitor


def for_pandas(uri):
    return uri.replace("postgresql:", "postgresql+psycopg:")


def api(folder, repeats):
    """The peers' job: a baseline of 1,000,000 loans, 12 months of 100,000, 12 features."""
    files = [
        books.loans(folder, "2020-01", MILLION),
        *(books.loans(folder, m, MONTH) for m in YEAR),
    ]
    model = books.model_file(folder)
    ours, everything = (
        show(parts, best(lambda p=parts: once([*side("with_monitor"), p, model, *files]), repeats))
        for parts in ("stability,ranking", "all")
    )
    show("stability,ranking, from pandas frames", once([*side("with_frames"), model, *files]))
    peers = {}
    for peer, times in (("toad", repeats), ("evidently", 1)):
        command = [*side(f"with_{peer}", peer_python(folder, peer)), *files]
        peers[peer] = show(peer, best(lambda c=command: once(c), times))
        agree(ours.answer, peers[peer].answer)
    ratio("toad / ours", peers["toad"], ours, "2.5 or more; 2 or more in memory")
    ratio("Evidently / ours", peers["evidently"], ours, "10 or more")
    ratio("toad / ours with everything", peers["toad"], everything, "1 or more")


def load(folder, repeats):
    """`monitor load`: 1,000,000 rows, with all checks."""
    file = books.loans(folder, "2024-01", MILLION)

    def afresh(path):
        with lender(folder) as (_uri, monitor):
            return monitor("load", "speed", path)

    ours = show("monitor load, Parquet", best(lambda: afresh(file), repeats))
    text = books.loans(folder, "2024-01", MILLION, suffix=".csv")
    show("monitor load, CSV", best(lambda: afresh(text), repeats))
    with lender(folder) as (uri, monitor):
        floor = show(
            "bare binary COPY", best(lambda: once([*side("with_copy"), file, uri]), repeats)
        )
        pandas = show("DataFrame.to_sql", once([*side("with_to_sql"), file, for_pandas(uri)]))
        monitor("load", "speed", file)
        show("monitor load, the same rows again", monitor("load", "speed", file))
    ratio("to_sql / ours", pandas, ours, "8 or more")
    ratio("ours / bare COPY", ours, floor, "2.5 or less")


def run(folder, repeats):
    """`monitor run`: a month of 100,000 loans against 1,000,000, early and late in five years."""
    launch, years = books.loans(folder, "2020-01", MILLION), months.between("2021-01", "2025-12")
    with lender(folder) as (uri, monitor):
        show("baseline set", monitor("baseline", "set", "speed", launch))

        def timed(chosen):
            # A month is stored once, so neighbouring months serve as the repeats.
            costs = [monitor("run", "speed", "--month", month, "--json") for month in chosen]
            return min(costs, key=lambda cost: cost.wall)

        def fill(chosen):
            monitor("load", "speed", *(books.loans(folder, month, MONTH) for month in chosen))
            monitor("run", "speed", "--all")

        fill(years[: 15 - repeats])
        monitor("load", "speed", *(books.loans(folder, m, MONTH) for m in years[15 - repeats : 15]))
        early = show("month 15", timed(years[15 - repeats : 15]))

        once([*side("with_copy"), books.loans(folder, early.answer["month"], MONTH), uri])
        with psycopg.connect(uri) as connection:
            connection.execute("ALTER TABLE plain RENAME TO plain_month")
        once([*side("with_copy"), launch, uri])
        queries = [
            f"{for_pandas(uri)}::select * from {table}" for table in ("plain", "plain_month")
        ]
        command = [*side("with_toad", peer_python(folder, "toad")), *queries]
        peer = show("read_sql and toad", best(lambda: once(command), repeats))
        psi = early.answer["stability"]["features"]["purpose"]["psi"]
        agree([early.answer["performance"] | {"psi": psi}], peer.answer)

        fill(years[15:-repeats])
        monitor("load", "speed", *(books.loans(folder, m, MONTH) for m in years[-repeats:]))
        late = show("month 60", timed(years[-repeats:]))
    ratio("read_sql and toad / ours", peer, early, "2 or more")
    ratio("month 60 / month 15", late, early, "1.2 or less")


def _month_end(folder, launch, loans, features=12):
    with lender(folder, features) as (_uri, monitor):
        monitor("baseline", "set", "speed", books.loans(folder, "2020-01", launch, features))
        size = f"{loans:,} loans, {features} features"
        return (
            show(
                f"load {size}",
                monitor("load", "speed", books.loans(folder, "2024-01", loans, features)),
            )
            + show(f"run {size}", monitor("run", "speed"))
            + show(f"report {size}", monitor("report", "speed", "-o", folder / "report.pdf"))
        )


def tall(folder, _repeats):
    """A month of 10,000,000 loans: load, run and report."""
    small, large = (_month_end(folder, MILLION, loans) for loans in (MILLION, 10 * MILLION))
    show("all three, 10,000,000 loans", large)
    ratio("10,000,000 / 1,000,000", large, small, "11 or less; under 2,000 MB")


def wide(folder, _repeats):
    """200 features against 20: load, run and report."""
    narrow, broad = (_month_end(folder, MONTH, MONTH, features) for features in (20, 200))
    ratio("200 / 20 features", broad, narrow, "10 or less")


def small(folder, repeats):
    """Start-up, and the PDF, on the demo's book."""
    with TemporaryDirectory(dir=folder) as place:
        show("demo", once([*MONITOR, "demo", "--folder", place]))
        home = {"MONITOR_HOME": f"{place}/database", "MONITOR_DATABASE_URL": ""}
        floor = show("import typer", best(lambda: once([sys.executable, "-c", "import typer"]), 10))
        helped = show("--help", best(lambda: once([*MONITOR, "--help"]), 10))
        listing = [*MONITOR, "history", "demo-loans"]
        history = show("history, starting the server", best(lambda: once(listing, **home), 10))
        result = folder / "result.json"
        result.write_text(once([*MONITOR, "show", "demo-loans", "--json"], **home).output)
    once([*side("render"), result, "prepare"])
    full, plain = (
        show(f"PDF, {form}", best(lambda f=form: once([*side("render"), result, f]), repeats))
        for form in ("full", "plain")
    )
    ratio("--help / import typer", helped, floor, "3 or less")
    ratio("history / import typer", history, floor, "15 or less")
    ratio("PDF / the same with no charts", full, plain, "2 or less")
