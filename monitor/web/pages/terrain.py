"""The terrain explorer: one map of one pair, a month at a time."""

from dataclasses import dataclass

from fastapi import APIRouter, Response

from monitor.report import terrains
from monitor.report.charts import shading
from monitor.report.formats import brief, number, percent
from monitor.result.terrain import MapName, Surface
from monitor.roles import Role
from monitor.store import run_facts, runs
from monitor.web.gate import allow
from monitor.web.visit import Visiting, find_model, find_run

router = APIRouter()
MAPS: dict[MapName, str] = {
    "coverage": "Coverage: share of loans",
    "predicted": "Predicted: mean PD",
    "points": "Predicted: mean score",
    "actual": "Actual: bad rate",
    "gap": "Gap: predicted − actual",
}


@dataclass(frozen=True)
class Square:
    shade: str | None  # None when it has too few loans
    value: str


@dataclass(frozen=True)
class Panel:
    title: str
    squares: list[list[Square]]  # [y][x]
    key: list[tuple[str, str]]  # each shade, and where the next begins


@router.get("/models/{name}/terrain")
@allow(Role.auditor)
def explorer(
    visit: Visiting, name: str, month: str = "", pair: str = "", map: MapName = "gap"
) -> Response:
    with visit.session() as session:
        model = find_model(session, name)
        calendar = sorted(run_facts.verdicts(session, model))
        if not calendar:
            return visit.page("terrain", model=model, pairs={})
        evaluation = runs.evaluation(session, find_run(session, model, month or None, None))
    # Ridges bring pairs of their own, which come and go from month to month.
    outlined = [ridge.outline.terrain for ridge in evaluation.ridges if ridge.outline]
    pairs = {f"{each.x} × {each.y}": each for each in (*outlined, *evaluation.terrains)}
    first = next(iter(evaluation.terrains or outlined), None)
    terrain = pairs.get(pair, first)
    views = {view.name: view for view in terrains.views(evaluation, terrain)} if terrain else {}
    view = views.get(map) or next(iter(views.values()), None)
    at = calendar.index(evaluation.month)
    return visit.page(
        "terrain",
        model=model,
        evaluation=evaluation,
        calendar=calendar,
        earlier=calendar[at - 1] if at else None,
        later=next(iter(calendar[at + 1 :]), None),
        pairs=pairs,
        terrain=terrain,
        view=view,
        views=views,
        asked={"pair": pair, "map": map},
        maps=MAPS,
        panels=_panels(view.surface, view.name, evaluation.about.higher_is_safer) if view else [],
    )


def _panels(surface: Surface, name: MapName, higher_is_safer: bool) -> list[Panel]:
    heights = surface.maps[name]
    level, change = shading.of_map(surface, name, higher_is_safer)
    grids = [
        ("Launch", heights.launch, level),
        ("Now", heights.now, level),
        ("Now − launch", heights.diff, change),
    ]
    return [
        Panel(title, [[_square(value, shade) for value in row] for row in grid], _key(shade))
        for title, grid, shade in grids
    ]


def _square(value: float | None, shade: shading.Shading) -> Square:
    if value is None:
        return Square(None, "too few loans")
    if shade.unit == "%":
        text = percent(value)
    else:
        text = f"{number(value * 100, 1, signed=True)} pp" if shade.unit else number(value)
    return Square(shade.colour(value)[1:], text)


def _key(shade: shading.Shading) -> list[tuple[str, str]]:
    labels = [brief(bound * (100 if shade.unit else 1)) for bound in shade.bounds]
    return [(c[1:], label) for c, label in zip(shade.colours, [*labels, shade.unit], strict=True)]
