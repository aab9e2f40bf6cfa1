"""Metrics in Prometheus's text format."""

from collections.abc import Callable, Iterable, Iterator
from typing import get_args

from fastapi import APIRouter, Response

from monitor.result.checks import Status
from monitor.roles import Scope
from monitor.web.gate import allow
from monitor.web.standings import Row
from monitor.web.visit import Visiting

router = APIRouter()


def _latest(field: str) -> Callable[[Row], float | None]:
    return lambda row: getattr(row.latest, field) if row.latest else None


_GAUGES: dict[str, tuple[str, Callable[[Row], float | None]]] = {
    "months_missing": ("Months that are due and have no run.", lambda row: row.gaps),
    "jobs_failing": ("Scheduled jobs whose latest attempt failed.", lambda row: row.failing),
    "mail_undelivered": ("Emails that have not reached everyone.", lambda row: row.undelivered),
    "breaches_open": ("Open breaches, accepted ones included.", lambda row: row.open_breaches),
    "breaches_unacknowledged": ("Open breaches with no answer.", lambda row: row.unacknowledged),
    "findings_overdue": ("Open findings past their date.", lambda row: row.overdue_findings),
    "changes_pending": ("Proposals that wait for a decision.", lambda row: row.proposals),
    "loans": ("Loans scored in the latest month that was run.", _latest("loans")),
    "score_psi": ("The latest run's score PSI.", _latest("score_psi")),
    "auc": ("The latest run's AUC.", _latest("auc")),
    "ks": ("The latest run's KS.", _latest("ks")),
    "calibration": ("The latest run's actual over expected bads.", _latest("calibration")),
}


@router.get("/metrics")
@allow(token=Scope.metrics)
def metrics(visit: Visiting) -> Response:
    # A model's name has no character that a label would need escaped.
    live = {f'model="{row.model.name}"': row for row in visit.standings() if row.is_live}
    lights = (
        (f'{label},status="{status}"', bool(row.latest and row.latest.status == status))
        for label, row in live.items()
        for status in get_args(Status)
    )
    lines = list(_gauge("status", "1 for the latest run's status, and 0 for the others.", lights))
    for name, (about, read) in _GAUGES.items():
        lines += _gauge(name, about, ((label, read(row)) for label, row in live.items()))
    return Response("".join(lines), media_type="text/plain; version=0.0.4")


def _gauge(name: str, about: str, samples: Iterable[tuple[str, float | None]]) -> Iterator[str]:
    yield f"# HELP monitor_{name} {about}\n# TYPE monitor_{name} gauge\n"
    for labels, value in samples:
        if value is not None:
            yield f"monitor_{name}{{{labels}}} {value:.10g}\n"
