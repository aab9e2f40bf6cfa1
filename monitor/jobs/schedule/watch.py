"""Looks at a month that is not yet due, for a stability breach that should not wait."""

from dataclasses import replace

from monitor.analysis.evaluate import evaluate
from monitor.jobs import baseline as baseline_jobs
from monitor.jobs.book import gather
from monitor.jobs.notify import breach_letter, breaches, letter, told
from monitor.jobs.run import Runner
from monitor.language import speaking
from monitor.result import Evaluation
from monitor.result.checks import Breach
from monitor.store import attempts, models, outbox
from monitor.store.database import Session
from monitor.store.ledger import Ledger

MONTH_ALPHA = 0.0005  # for all of a month's looks together
MIN_LOANS = 100


def sure_breaches(evaluation: Evaluation, look: int) -> list[Breach]:
    """Look number k spends 1 / (k (k + 1)) of the allowance, so no number of them exceeds it."""
    if evaluation.data.used < MIN_LOANS:
        return []
    tested = {(c.name, c.subject): c.p_value for c in evaluation.checks if c.p_value is not None}
    alpha = MONTH_ALPHA / (look * (look + 1)) / max(len(tested), 1)
    return [b for b in evaluation.breaches if tested.get((b.name, b.subject), 1) <= alpha]


def look(session: Session, runner: Runner, name: str, month: str) -> str:
    """Nothing is stored as a result: the month's own run is the record."""
    model = models.hold(session, name)
    ledger, baseline = Ledger.read(session, model), baseline_jobs.current(session, model)
    book = replace(gather(session, model, baseline, ledger, month, []).book, earlier=None)
    evaluation = evaluate(runner.launch(session, model, baseline), book, ["stability"])
    earlier = attempts.recent(session, model, job="watch", month=month)
    number = sum(attempt.outcome == "done" for attempt in earlier) + 1
    mail = outbox.every(session, model)
    found = told.of_open(sure_breaches(evaluation, number), breaches.heard(model, mail))
    if news := [each for each in found if each.news != "open"]:
        with speaking(model.spec.language):
            written = breach_letter.early(model, evaluation, news)
            key, readers = f"early {len(mail) + 1}", model.spec.notify.alerts
            letter.queue(session, model, "early", key, written, readers, month=month, breaches=news)
    done = f"Looked at {month} so far: {'a breach' if news else 'nothing new'}."
    attempts.record(session, model, "watch", "done", done, month=month, last_load=ledger.last)
    return done
