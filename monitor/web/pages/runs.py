"""One run: its report, versions, downloads and sign-off."""

import json
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Response
from markupsafe import Markup
from pydantic import BaseModel

from monitor.export import result as workbook
from monitor.jobs import reporting, versions
from monitor.jobs.governance import sign_off
from monitor.language import speaking
from monitor.report import sections
from monitor.report.templating import environment
from monitor.result import Evaluation
from monitor.roles import Role
from monitor.store import outbox, run_facts, runs
from monitor.web.gate import allow
from monitor.web.visit import (
    Visit,
    Visiting,
    download,
    find_model,
    find_run,
    or_not_found,
    run_path,
)

router = APIRouter(prefix="/models/{name}/runs/{month}")
_XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


@router.get("")
@allow(Role.auditor)
def newest_version(visit: Visiting, name: str, month: str) -> Response:
    with visit.session() as session:
        run = find_run(session, find_model(session, name), month, None)
    return visit.go(run_path(name, month, run.version))


@router.get("/compare")
@allow(Role.auditor)
def compare(
    visit: Visiting, name: str, month: str, first: int | None = None, last: int | None = None
) -> Response:
    if first and last and first > last:
        first, last = last, first
    with visit.session() as session, or_not_found():
        model = find_model(session, name)
        difference = versions.compare(session, model, month, first, last)
        stored = runs.every(session, model, month)
        sides = [runs.get(session, model, month, version) for version in difference.versions]
        return visit.page(
            "compare",
            model=model,
            difference=difference,
            versions=stored,
            sides=[(run, runs.evaluation(session, run)) for run in sides],
        )


@router.get("/{version}")
@allow(Role.auditor)
def run_page(visit: Visiting, name: str, month: str, version: int) -> Response:
    with visit.session() as session:
        model = find_model(session, name)
        run = find_run(session, model, month, version)
        evaluation, calendar = runs.evaluation(session, run), run_facts.verdicts(session, model)
        shown = {
            "versions": runs.every(session, model, month),
            "signed": sign_off.every(session, model),
            "hashes": run_facts.report_hashes(session, model),
            "mail": [each for each in outbox.every(session, model) if each.month == month],
        }
    contents, report = _report(evaluation)
    return visit.page(
        "run",
        model=model,
        run=run,
        evaluation=evaluation,
        contents=contents,
        report=report,
        earlier=max((other for other in calendar if other < month), default=None),
        later=min((other for other in calendar if other > month), default=None),
        **shown,
    )


@router.get("/{version}/report.pdf")
@allow(Role.auditor)
def pdf(visit: Visiting, name: str, month: str, version: int) -> Response:
    return report_download(visit, name, month, version)


@router.get("/{version}/result.{form}")
@allow(Role.auditor)
def result(
    visit: Visiting, name: str, month: str, version: int, form: Literal["json", "xlsx"]
) -> Response:
    with visit.session() as session:
        model = find_model(session, name)
        run = find_run(session, model, month, version)
        stored = runs.result(session, run)
    file_name = reporting.file_name(model, run).removesuffix("pdf") + form
    if form == "json":
        return download(json.dumps(stored).encode(), "application/json", file_name)
    return download(workbook.xlsx(Evaluation.model_validate(stored)), _XLSX, file_name)


class Signing(BaseModel):
    opinion: str
    comment: str = ""
    pdf_sha256: str = ""


Signed = Annotated[Signing, Form()]


@router.post("/{version}/prepare")
@allow(Role.analyst)
def prepare(visit: Visiting, name: str, month: str, version: int, form: Signed) -> Response:
    with visit.session() as session:
        sign_off.prepare(session, name, month, version, **form.model_dump())
    return visit.go(run_path(name, month, version), "Signed. Another person must now approve it.")


@router.post("/{version}/approve")
@allow(Role.approver)
def approve(visit: Visiting, name: str, month: str, version: int, form: Signed) -> Response:
    with visit.session() as session:
        sign_off.approve(session, name, month, version, **form.model_dump())
    return visit.go(run_path(name, month, version), "Approved. The sign-off is complete.")


def report_download(visit: Visit, name: str, month: str, version: int | None) -> Response:
    with visit.session() as session:
        model = find_model(session, name)
        run = find_run(session, model, month, version)
        content = reporting.report(session, model, run)
    return download(content, "application/pdf", reporting.file_name(model, run))


def _report(evaluation: Evaluation) -> tuple[list[sections.Section], Markup]:
    """In the model's language. The page has the real sign-off in place of the paper form."""
    with speaking(evaluation.about.language):
        contents = [each for each in sections.present(evaluation) if each.name != "sign_off"]
        template = environment().get_template("web/report.html")
        return contents, Markup(template.render(evaluation=evaluation, contents=contents))
