"""Checks the history, and replays a run. Neither stores anything, so an auditor may do both."""

from threading import Lock

from fastapi import APIRouter, Response

from monitor.jobs.proof import replay, verify
from monitor.roles import Role
from monitor.store import history
from monitor.web.gate import allow
from monitor.web.visit import Text, Visit, Visiting, find_model, find_run

router = APIRouter()
_one_at_a_time = Lock()  # both read loans in bulk, in the process that serves every page


@router.get("/proof")
@allow(Role.auditor)
def about(visit: Visiting) -> Response:
    return _page(visit, None, "")


@router.post("/proof")
@allow(Role.auditor)
def check(visit: Visiting, head: Text = "", rows: Text = "") -> Response:
    with _one_at_a_time:
        done = verify.verify(visit.database, head.strip() or None, rows=bool(rows))
    return _page(visit, done, head)


@router.post("/models/{name}/runs/{month}/{version}/replay")
@allow(Role.auditor)
def replay_run(visit: Visiting, name: str, month: str, version: int) -> Response:
    with _one_at_a_time, visit.session() as session:
        model = find_model(session, name)
        run = find_run(session, model, month, version)
        replayed = replay.replay(session, name, month, run.version)
    return visit.page("replay", model=model, run=run, replay=replayed)


def _page(visit: Visit, done: verify.Verification | None, earlier: str) -> Response:
    with visit.session() as session:
        head = done.head if done else verify.Head(*history.head(session))
    return visit.page("proof", head=head, done=done, earlier=earlier)
