"""The JSON API. It only reads, for a token or a signed-in user."""

from datetime import date, datetime
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from pydantic import BaseModel

from monitor import clock
from monitor.jobs import versions
from monitor.jobs.governance import breaches, changes, findings, sign_off
from monitor.result import Evaluation
from monitor.result.checks import Level, Status, TrendPoint
from monitor.result.difference import Difference
from monitor.result.governance import Change
from monitor.roles import Role, Scope
from monitor.store import log, runs
from monitor.web.gate import allow
from monitor.web.pages.runs import report_download
from monitor.web.visit import Visiting, find_model, find_run, or_not_found

# The gate checks the token. This only tells OpenAPI of it.
router = APIRouter(prefix="/api", dependencies=[Depends(HTTPBearer(auto_error=False))])
readers = allow(Role.auditor, token=Scope.api)


class ListedModel(BaseModel):
    name: str
    title: str | None
    version: int
    last_month: str | None
    latest: TrendPoint | None
    missing_months: list[str]
    open_breaches: int
    overdue_findings: int


class ListedRun(BaseModel):
    month: str
    version: int
    status: Status
    created_at: datetime
    created_by: str
    changes: list[str]
    sign_off: sign_off.SignOff


class ListedBreach(BaseModel):
    name: str
    subject: str | None
    since: str
    state: breaches.State
    level: Level
    accepted_until: date | None
    responses: list[breaches.Response]


@router.get("/openapi.json", include_in_schema=False)
@readers
def openapi(request: Request) -> Response:
    return JSONResponse(request.app.openapi())


@router.get("/models")
@readers
def list_models(visit: Visiting) -> list[ListedModel]:
    """Every model, with its latest result and the due months that have none."""
    return [
        ListedModel(
            name=row.model.name,
            title=row.model.spec.title,
            version=row.model.version,
            last_month=row.model.last_month,
            latest=row.latest,
            missing_months=[month for month, cell in row.cells.items() if cell.status is None],
            open_breaches=row.open_breaches,
            overdue_findings=row.overdue_findings,
        )
        for row in visit.standings()
    ]


@router.get("/models/{name}/runs")
@readers
def list_runs(visit: Visiting, name: str) -> list[ListedRun]:
    """Every version of every month, with its sign-off."""
    with visit.session() as session:
        model = find_model(session, name)
        signed = sign_off.every(session, model)
        return [
            ListedRun(
                month=run.month,
                version=run.version,
                status=run.status,
                created_at=run.created_at,
                created_by=run.created_by,
                changes=run.record.changes,
                sign_off=signed.get(run.id, sign_off.SignOff()),
            )
            for run in runs.every(session, model)
        ]


@router.get("/models/{name}/runs/{month}", response_model=Evaluation)
@readers
def result(visit: Visiting, name: str, month: str, version: int | None = None) -> Any:
    """One result, exactly as it was stored. By default its newest version."""
    with visit.session() as session:
        run = find_run(session, find_model(session, name), month, version)
        return JSONResponse(runs.result(session, run))


@router.get(
    "/models/{name}/runs/{month}/report.pdf",
    response_class=Response,
    responses={200: {"content": {"application/pdf": {}}}},
)
@readers
def report(visit: Visiting, name: str, month: str, version: int | None = None) -> Response:
    """The stored report."""
    return report_download(visit, name, month, version)


@router.get("/models/{name}/runs/{month}/difference")
@readers
def difference(
    visit: Visiting, name: str, month: str, first: int | None = None, last: int | None = None
) -> Difference:
    """What moved between two versions, and why. By default the newest two."""
    with visit.session() as session, or_not_found():
        return versions.compare(session, find_model(session, name), month, first, last)


@router.get("/models/{name}/breaches")
@readers
def list_breaches(visit: Visiting, name: str) -> list[ListedBreach]:
    """Every breach, and how it was answered."""
    with visit.session() as session:
        model = find_model(session, name)
        today = clock.today(model.spec, session.now)
        return [
            ListedBreach(
                **episode.key._asdict(),
                state=episode.state,
                level=episode.level,
                accepted_until=accepted.until if (accepted := episode.acceptance(today)) else None,
                responses=episode.responses,
            )
            for episode in breaches.every(session, model)
        ]


@router.get("/models/{name}/changes")
@readers
def list_changes(visit: Visiting, name: str) -> list[Change]:
    """Every change of model file or baseline that took effect."""
    with visit.session() as session:
        return changes.made(session, find_model(session, name))


@router.get("/findings")
@readers
def list_findings(visit: Visiting) -> list[findings.Finding]:
    """Every finding. Its last entry says how it stands."""
    with visit.session() as session:
        return findings.every(session)


@router.get("/events")
@readers
def list_events(
    visit: Visiting,
    words: Annotated[str, Query(max_length=200)] = "",
    model: str = "",
    kind: str = "",
    before: Annotated[int | None, Query(gt=0, lt=2**63)] = None,
    limit: Annotated[int, Query(gt=0, le=1000)] = 100,
) -> list[log.Event]:
    """The audit log, newest first. For the next page, give the last number as “before”."""
    with visit.session() as session:
        return log.search(session, log.Search(words, model, kind, before=before), limit)
