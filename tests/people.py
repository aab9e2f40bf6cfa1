"""Users of each role, acting on a `Lender`'s database."""

from datetime import UTC, date, datetime

from monitor.jobs import access
from monitor.jobs.governance import breaches, changes, findings, sign_off
from tests import books

ROLES = {"ana": "analyst", "ben": "approver", "cat": "approver", "dan": "auditor", "eve": "admin"}
LATER = date(2999, 1, 1)
SCORE = breaches.Key("score_psi", None, books.MONTH)
LOOSE = {"score_psi": {"amber": 5, "red": 9}}


def hire(database):
    with database.session() as session:
        for name, role in ROLES.items():
            access.add_user(session, name, role)


def act(lender, user, job, *arguments, on=None, **options):
    now = on and datetime.fromisoformat(on).replace(tzinfo=UTC)
    with lender.database.session(user, now) as session:
        return job(session, *arguments, **options)


def pass_pending(lender):
    (proposal,) = act(lender, "dan", changes.pending)
    act(lender, "ana", changes.sponsor, proposal.id)
    return act(lender, "ben", changes.approve, proposal.id)


def govern(lender):
    """One of each decision, on a model whose score is in breach in `books.MONTH`."""
    name = lender.name
    for user, job in (("ana", sign_off.prepare), ("ben", sign_off.approve)):
        act(lender, user, job, name, books.MONTH, None, "keep", "Planned 变化")
    act(lender, "ben", breaches.accept, name, SCORE, LATER, "Planned")
    act(lender, "ana", findings.add, name, "Rebuild", "Modelling", "high", LATER, breach=SCORE)
    lender.update(thresholds=LOOSE, columns={"keep": ["amount"]})
    pass_pending(lender)
