"""The audit log."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from monitor import months
from monitor.roles import Role
from monitor.store import log, models
from monitor.web.gate import allow
from monitor.web.visit import Visiting

router = APIRouter()
_PAGE = 50


@router.get("/log")
@allow(Role.auditor)
def search(
    visit: Visiting,
    words: Annotated[str, Query(max_length=200)] = "",
    model: str = "",
    kind: str = "",
    first: str = "",
    last: str = "",
    before: Annotated[int | None, Query(gt=0, lt=2**63)] = None,
) -> Response:
    first_day, last_day = (months.parse_day(day) if day else None for day in (first, last))
    wanted = log.Search(words, model, kind, first_day, last_day, before)
    with visit.session() as session:
        events = log.search(session, wanted, _PAGE + 1)
        names = [each.name for each in models.every(session)]
    return visit.page(
        "log",
        events=events[:_PAGE],
        older=events[_PAGE - 1].number if events[_PAGE:] else None,
        asked={"words": words, "model": model, "kind": kind, "first": first, "last": last},
        before=before,
        names=names,
        kinds=log.kinds(),
    )
