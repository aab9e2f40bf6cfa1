"""A run's report is rendered once, when first needed. From then on its bytes are the record."""

import hashlib

from monitor.store import history, runs, tables
from monitor.store.database import Lock, Session
from monitor.store.models import Model
from monitor.store.runs import Run


def report(session: Session, model: Model, run: Run) -> bytes:
    session.lock(Lock.REPORT, run.id)
    if (stored := runs.report(session, run)) is not None:
        return stored
    from monitor.report import pdf

    rendered = pdf.render(runs.evaluation(session, run))
    history.append(
        session,
        tables.reports,
        f"Rendered the report for {run.month}, version {run.version}",
        model_id=model.id,
        run_id=run.id,
        sha256=hashlib.sha256(rendered).hexdigest(),
        pdf=rendered,
    )
    return rendered


def file_name(model: Model, run: Run) -> str:
    return f"{model.name}-{run.month}-v{run.version}.pdf"
