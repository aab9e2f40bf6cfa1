"""Findings, of one model or of them all."""

from datetime import date
from typing import Annotated

from fastapi import APIRouter, Form, Response

from monitor import clock
from monitor.jobs.governance import findings
from monitor.roles import Role
from monitor.web.gate import allow
from monitor.web.pages.breaches import parse_key
from monitor.web.paging import Page, paged
from monitor.web.visit import Text, Visiting, find_model, or_not_found

router = APIRouter()
Day = Annotated[date, Form()]


@router.get("/findings")
@allow(Role.auditor)
def of_all_models(visit: Visiting, page: Page = 1) -> Response:
    specs = {row.model.name: row.model.spec for row in visit.standings()}
    with visit.session() as session:
        found = [
            (finding, finding.state(clock.today(specs[finding.model], session.now)))
            for finding in findings.every(session)
            if finding.model in specs
        ]
    found.sort(key=lambda each: (each[1] == "closed", each[0].latest.due))
    return visit.page("findings", findings=paged(found, page, 100))


@router.get("/models/{name}/findings")
@allow(Role.auditor)
def of_one_model(visit: Visiting, name: str) -> Response:
    with visit.session() as session:
        model = find_model(session, name)
        today = clock.today(model.spec, session.now)
        found = [(each, each.state(today)) for each in findings.every(session, model)[::-1]]
    return visit.page("model_findings", model=model, findings=found, today=today)


@router.get("/findings/{number}")
@allow(Role.auditor)
def one(visit: Visiting, number: int) -> Response:
    with visit.session() as session, or_not_found():
        finding = findings.get(session, number)
        model = find_model(session, finding.model)
        today = clock.today(model.spec, session.now)
    return visit.page("finding", model=model, finding=finding, today=today)


@router.post("/models/{name}/findings")
@allow(Role.analyst)
def add(
    visit: Visiting,
    name: str,
    title: Text,
    owner: Text,
    severity: Text,
    due: Day,
    comment: Text = "",
    breach: Text = "",
) -> Response:
    key = parse_key(breach) if breach else None
    with visit.session() as session:
        finding = findings.add(session, name, title, owner, severity, due, comment, key)
    return visit.go(f"/findings/{finding.number}", f"Raised finding {finding.number}.")


@router.post("/findings/{number}/change")
@allow(Role.analyst)
def change(
    visit: Visiting, number: int, owner: Text, severity: Text, due: Day, comment: Text = ""
) -> Response:
    with visit.session() as session:
        findings.change(session, number, comment, owner=owner, severity=severity, due=due)
    return visit.go(f"/findings/{number}", "The finding is changed.")


@router.post("/findings/{number}/close")
@allow(Role.analyst)
def close(visit: Visiting, number: int, evidence: Text = "") -> Response:
    with visit.session() as session:
        findings.close(session, number, evidence)
    return visit.go(f"/findings/{number}", "The finding is closed.")
