"""Changes of model file and baseline, and the decisions on them."""

from datetime import datetime

from fastapi import APIRouter, Response

from monitor.jobs.governance import breaches, changes
from monitor.jobs.governance.breaches import Episode
from monitor.jobs.governance.changes import Proposal
from monitor.roles import Role
from monitor.store import baselines, models, runs
from monitor.store.proposals import NOUNS
from monitor.store.runs import Run
from monitor.web.gate import allow
from monitor.web.visit import Text, Visit, Visiting, find_model

router = APIRouter()


@router.get("/models/{name}/changes")
@allow(Role.auditor)
def listing(visit: Visiting, name: str) -> Response:
    with visit.session() as session:
        model = find_model(session, name)
        stored, proposed = runs.every(session, model), changes.every(session, model)
        return visit.page(
            "changes",
            model=model,
            made=[
                (change, _open_at(breaches.every(session, model, _before(stored, change.made_at))))
                for change in changes.made(session, model)[::-1]
            ],
            disclosures={
                (each["kind"], each["version"]): run
                for run in stored[::-1]
                for each in run.record_json.get("governance", {}).get("changes", [])
            },
            pending=[(p, changes.describe(session, p)) for p in proposed if not p.decision],
            decided=[proposal for proposal in proposed[::-1] if proposal.decision],
            files=models.versions(session, name),
            baselines=baselines.versions(session, model),
            nouns=NOUNS,
        )


@router.post("/changes/{number}/sponsor")
@allow(Role.analyst)
def sponsor(visit: Visiting, number: int) -> Response:
    with visit.session() as session:
        proposal = changes.sponsor(session, number)
    return _back(visit, proposal)


@router.post("/changes/{number}/withdraw")
@allow(Role.analyst)
def withdraw(visit: Visiting, number: int, comment: Text = "") -> Response:
    with visit.session() as session:
        proposal = changes.withdraw(session, number, comment)
    return _back(visit, proposal)


@router.post("/changes/{number}/approve")
@allow(Role.approver)
def approve(visit: Visiting, number: int, comment: Text = "") -> Response:
    with visit.session() as session:
        proposal = changes.approve(session, number, comment)
    return _back(visit, proposal)


@router.post("/changes/{number}/reject")
@allow(Role.approver)
def reject(visit: Visiting, number: int, comment: Text = "") -> Response:
    with visit.session() as session:
        proposal = changes.reject(session, number, comment)
    return _back(visit, proposal)


def _back(visit: Visit, proposal: Proposal) -> Response:
    notice = f"Proposal {proposal.id} is {proposal.steps[-1].step}."
    return visit.go(f"/models/{proposal.model}/changes", notice)


def _before(stored: list[Run], moment: datetime) -> list[Run]:
    return [run for run in stored if run.created_at <= moment]


def _open_at(episodes: list[Episode]) -> list[Episode]:
    return [episode for episode in episodes if episode.state == "open"]
