"""A model: its trends, when it ran and who signed, and the data that it was given."""

from fastapi import APIRouter, Response

from monitor.jobs.governance import changes, sign_off
from monitor.jobs.schedule import status
from monitor.roles import Role
from monitor.store import attempts, run_facts, runs
from monitor.store.ledger import Ledger
from monitor.web import trends
from monitor.web.gate import allow
from monitor.web.paging import Page, paged
from monitor.web.visit import Visiting, find_model

router = APIRouter(prefix="/models/{name}")
_MONTHS_OF_LIGHTS, _ATTEMPTS_SHOWN = 24, 15


@router.get("")
@allow(Role.auditor)
def overview(visit: Visiting, name: str) -> Response:
    with visit.session() as session:
        model = find_model(session, name)
        newest = list({run.month: run for run in runs.every(session, model)}.values())
        marks = trends.marks(changes.made(session, model), newest)
        evaluation = runs.evaluation(session, newest[-1]) if newest else None
        standing = status.standing(session, model)
    summaries = {run.month: run.summary for run in newest}
    calendar = sorted({*summaries, *(due.month for due in standing.months)})[-_MONTHS_OF_LIGHTS:]
    points = {month: summaries[month].point for month in calendar if month in summaries}
    return visit.page(
        "model",
        model=model,
        evaluation=evaluation,
        standing=standing,
        calendar=calendar,
        points=points,
        areas=dict.fromkeys(area for point in reversed(points.values()) for area in point.lights),
        trends=trends.draw(summaries, marks),
        marks=marks,
    )


@router.get("/runs")
@allow(Role.auditor)
def timeliness(visit: Visiting, name: str) -> Response:
    with visit.session() as session:
        model = find_model(session, name)
        standing, stored = status.standing(session, model), runs.every(session, model)
        tried = attempts.recent(session, model, _ATTEMPTS_SHOWN)
    due = {each.month: each for each in standing.months}
    return visit.page(
        "runs",
        model=model,
        standing=standing,
        calendar=sorted({*due, *(run.month for run in stored)}, reverse=True),
        due=due,
        first={run.month: run for run in reversed(stored)},
        newest={run.month: run for run in stored},
        attempts=tried,
    )


@router.get("/data")
@allow(Role.auditor)
def completeness(visit: Visiting, name: str, page: Page = 1, loads: Page = 1) -> Response:
    with visit.session() as session:
        model = find_model(session, name)
        newest = {run.month: run for run in runs.every(session, model)}
        listed = paged(list(newest.values())[::-1], page, 24)
        data = run_facts.data(session, [run.id for run in listed.items])
        ledger = Ledger.read(session, model)
    return visit.page(
        "data",
        model=model,
        runs=listed,
        data=data,
        loads=paged(ledger.loads[::-1], loads, 25),
        withdrawn=ledger.withdrawn,
    )


@router.get("/sign-offs")
@allow(Role.auditor)
def sign_offs(visit: Visiting, name: str) -> Response:
    with visit.session() as session:
        model = find_model(session, name)
        stored, signed = runs.every(session, model), sign_off.every(session, model)
    newest = {run.month: run.version for run in stored}
    return visit.page(
        "sign_offs",
        model=model,
        runs=[run for run in stored[::-1] if run.id in signed or run.version == newest[run.month]],
        newest=newest,
        signed=signed,
    )
