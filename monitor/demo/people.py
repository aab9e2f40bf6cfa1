"""What the demo's accounts do. They are named by role, and have no passwords."""

from datetime import timedelta

from monitor.demo.book import NAME
from monitor.jobs import access, registry
from monitor.jobs.governance import breaches, changes, findings, sign_off
from monitor.report.wording import check_name
from monitor.roles import Role
from monitor.spec import Spec
from monitor.store import models
from monitor.store.database import Session

ACCOUNTS = {role: f"demo-{role}" for role in Role}
ANALYST, APPROVER, ADMIN = (ACCOUNTS[role] for role in (Role.analyst, Role.approver, Role.admin))
_WIDER_LIMITS = "\n[thresholds]\nfeature_psi = { amber = 0.15, red = 0.30 }\n"


def hire(session: Session) -> None:
    for role, name in ACCOUNTS.items():
        access.add_user(session, name, role)


def answer_breaches(session: Session) -> None:
    """Each is acknowledged, and the first on each check becomes a finding."""
    model = models.get(session, NAME)
    for episode in _open_breaches(session):
        key = episode.key
        if not episode.acknowledgement:
            comment = "The data is sound, so the change is real. Raised with the model's owner."
            breaches.acknowledge(session, NAME, key, comment)
        raised = {each.breach.name for each in findings.every(session, model) if each.breach}
        if key.name not in raised:
            title = f"Find the cause of the breach: {check_name(key.name)}"
            due = session.now.date() + timedelta(90)
            findings.add(session, NAME, title, "Retail credit risk", "medium", due, breach=key)


def prepare(session: Session, month: str) -> None:
    comment = "The rows agree with the loan system's totals."
    sign_off.prepare(session, NAME, month, None, _opinion(session), comment)


def approve(session: Session, month: str) -> None:
    sign_off.approve(session, NAME, month, None, _opinion(session), "Read in committee.")


def _opinion(session: Session) -> sign_off.Opinion:
    return "conditions" if _open_breaches(session) else "keep"


def propose_wider_limits(session: Session) -> int:
    model = models.get(session, NAME)
    reason = "Growth through brokers is planned, so some shift in the mix is expected."
    registry.update(session, Spec.parse(model.text + _WIDER_LIMITS, model.spec.folder), reason)
    return changes.sponsor(session, changes.pending(session, model)[0].id).id


def agree(session: Session, proposal: int) -> None:
    changes.approve(session, proposal, "Agreed, to be looked at again in six months.")
    for episode in _open_breaches(session):
        if episode.key.subject == "channel":
            until = session.now.date() + timedelta(180)
            breaches.accept(session, NAME, episode.key, until, "It follows from the sales plan.")


def _open_breaches(session: Session) -> list[breaches.Episode]:
    found = breaches.every(session, models.get(session, NAME))
    return [episode for episode in found if episode.state == "open"]
