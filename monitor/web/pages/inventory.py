"""The front page: every model by month."""

from collections.abc import Callable
from typing import Literal

from fastapi import APIRouter, Response

from monitor import months
from monitor.roles import Role
from monitor.web.gate import allow
from monitor.web.paging import Page, paged
from monitor.web.standings import Row
from monitor.web.visit import Visiting

router = APIRouter()
_MONTHS_SHOWN, _MODELS_SHOWN = 12, 50

Only = Literal["live", "behind", "breached", "unanswered", "overdue", "waiting"]
_GROUPS: dict[Only, tuple[str, Callable[[Row], object]]] = {
    "live": ("Live models", lambda row: row.is_live),
    "behind": ("With a gap or a failing job", lambda row: row.is_behind),
    "breached": ("With an open breach", lambda row: row.open_breaches),
    "unanswered": ("With a breach unanswered", lambda row: row.unacknowledged),
    "overdue": ("With a finding overdue", lambda row: row.overdue_findings),
    "waiting": ("Waiting for approval", lambda row: row.proposals or row.awaiting_approval),
}


@router.get("/")
@allow(Role.auditor)
def inventory(
    visit: Visiting, to: str = "", find: str = "", only: Only | None = None, page: Page = 1
) -> Response:
    rows = visit.standings()
    known = {month for row in rows for month in row.cells}
    last = months.parse(to) if to else max(known, default="")
    calendar = months.between(months.shift(last, 1 - _MONTHS_SHOWN), last) if known else []
    wanted = [row for row in rows if _mentions(row, find) and (not only or _GROUPS[only][1](row))]
    wanted.sort(key=lambda row: (not row.is_behind, not row.is_live))
    return visit.page(
        "inventory",
        rows=paged(wanted, page, _MODELS_SHOWN),
        groups=[
            (key, title, sum(bool(holds(row)) for row in rows))
            for key, (title, holds) in _GROUPS.items()
        ],
        total=len(rows),
        calendar=calendar,
        earlier=months.shift(last, -_MONTHS_SHOWN) if known and min(known) < calendar[0] else None,
        later=months.shift(last, _MONTHS_SHOWN) if known and max(known) > last else None,
        to=to,
        find=find,
        only=only,
    )


@router.get("/api")
@allow(Role.auditor)
def about_the_api(visit: Visiting) -> Response:
    return visit.page("api", paths=visit.request.app.openapi()["paths"])


def _mentions(row: Row, words: str) -> bool:
    spec = row.model.spec
    text = " ".join(
        str(each or "") for each in (spec.name, spec.title, spec.owner, spec.tier)
    ).casefold()
    return all(word in text for word in words.casefold().split())
