"""A model's breaches: who was told, who answered, and what was done."""

import json
from collections import defaultdict
from datetime import date
from typing import Annotated

from fastapi import APIRouter, Form, Response
from pydantic import TypeAdapter, ValidationError

from monitor import clock
from monitor.errors import InputError
from monitor.jobs.governance import breaches, findings
from monitor.jobs.governance.breaches import Key
from monitor.roles import Role
from monitor.store import outbox
from monitor.web.gate import allow
from monitor.web.paging import Page, paged
from monitor.web.visit import Text, Visiting, find_model

router = APIRouter(prefix="/models/{name}/breaches")


@router.get("")
@allow(Role.auditor)
def listing(visit: Visiting, name: str, page: Page = 1) -> Response:
    with visit.session() as session:
        model = find_model(session, name)
        episodes, mail = breaches.every(session, model), outbox.every(session, model)
        raised, today = findings.every(session, model), clock.today(model.spec, session.now)
    told = defaultdict(list)
    for message in mail:
        for breach in message.breaches:
            # An open breach is named again in each later email, and that is no news.
            key = Key(breach.name, breach.subject, breach.since)
            if breach.news != "open" or key not in told:
                told[key].append((message, breach.news))
    episodes.sort(key=lambda episode: (episode.state == "open", episode.key.since), reverse=True)
    return visit.page(
        "breaches",
        model=model,
        episodes=paged(episodes, page, 25),
        told=told,
        findings=raised,
        today=today,
        key_text=json.dumps,
    )


@router.post("/acknowledge")
@allow(Role.analyst)
def acknowledge(visit: Visiting, name: str, breach: Text, comment: Text = "") -> Response:
    with visit.session() as session:
        breaches.acknowledge(session, name, parse_key(breach), comment)
    return visit.go(f"/models/{name}/breaches", "The breach is acknowledged.")


@router.post("/accept")
@allow(Role.approver)
def accept(
    visit: Visiting, name: str, breach: Text, until: Annotated[date, Form()], comment: Text = ""
) -> Response:
    with visit.session() as session:
        breaches.accept(session, name, parse_key(breach), until, comment)
    return visit.go(f"/models/{name}/breaches", f"Accepted until {until}. Its light is unchanged.")


def parse_key(text: str) -> Key:
    """A form holds it as JSON, which keeps a feature's name exact whatever is in it."""
    try:
        return TypeAdapter(Key).validate_json(text)
    except ValidationError:
        raise InputError("The form does not say which breach it is about.") from None
