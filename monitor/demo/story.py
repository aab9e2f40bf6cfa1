"""Takes the synthetic book through the same jobs as a real one."""

from pathlib import Path

from monitor.demo import book
from monitor.jobs import baseline, loading, registry, reporting
from monitor.jobs.run import Runner
from monitor.output import write_file
from monitor.spec import Spec
from monitor.store import baselines
from monitor.store.database import Database
from monitor.store.runs import Run

STEPS = len(book.MONTHS) + 2


def play(database: Database, folder: Path, advance: loading.Progress) -> tuple[list[Run], Path]:
    """Each month's run, and the last month's report. Playing it again stores nothing new."""
    book.write(folder)
    with database.session() as session:
        model, _added = registry.add(session, Spec.load(folder / "model.toml"))
        if not baselines.versions(session, model):
            baseline.set_from_file(session, book.NAME, folder / "launch.csv", sample="holdout")
        loading.load(session, book.NAME, folder / "loans.csv")
        loading.load(session, book.NAME, folder / "outcomes.csv", outcomes=True)
    advance(1)
    runner, stored = Runner(), []
    for month in book.MONTHS:
        with database.session() as session:
            stored.append(runner.run(session, book.NAME, month).run)
        advance(1)
    with database.session() as session:
        pdf = reporting.report(session, model, stored[-1])
    advance(1)
    return stored, write_file(folder / reporting.file_name(model, stored[-1]), pdf)
