"""Opens a month's stored loans, to look at any pair of features. Nothing is stored."""

from monitor.analysis.evaluate import TREND_MONTHS, Book
from monitor.analysis.launch import Launch
from monitor.jobs import baseline as baseline_jobs
from monitor.jobs.book import gather
from monitor.jobs.run import Runner, months_to_run, refuse_unless_begun
from monitor.store import models, runs
from monitor.store.database import Session
from monitor.store.ledger import Ledger


def open_month(session: Session, name: str, month: str | None) -> tuple[Launch, Book]:
    """Under the newest model file and baseline. By default, the latest finished month."""
    model = models.get(session, name)
    baseline = baseline_jobs.current(session, model)
    runner = Runner()
    month = month or months_to_run(session, name, runner)[-1]
    refuse_unless_begun(session, model, month)
    earlier = runs.before(session, model, month, TREND_MONTHS)
    ledger, spark = Ledger.read(session, model), runner.spark(session, model)
    book = gather(session, model, baseline, ledger, month, earlier, spark).book
    return baseline_jobs.open_launch(session, model, baseline), book
