"""Which maps and ridge cards the report draws."""

from collections import Counter
from dataclasses import dataclass, replace

from monitor.report import ridges, wording
from monitor.result import Evaluation
from monitor.result.part import Interval
from monitor.result.ridges import Card, Outline, RidgeSearch
from monitor.result.terrain import MapName, Surface, Terrain

MOST_CARDS = 6


@dataclass(frozen=True)
class View:
    surface: Surface
    name: MapName
    loans: str
    outlines: tuple[tuple[list[Interval], list[Interval]], ...] = ()


def views(evaluation: Evaluation, terrain: Terrain) -> list[View]:
    """Coverage, predicted, actual and gap, as far as there are loans enough to draw them."""
    month = _views(terrain.month, wording.month_loans(evaluation))
    cohorts = _views(terrain.cohorts, wording.cohort_loans(evaluation))
    # Predicted risk is drawn for the matured loans where it can be, to be read against actual.
    found = month | cohorts
    predicted: MapName = "predicted" if "predicted" in found else "points"
    order: tuple[MapName, ...] = ("coverage", predicted, "actual", "gap")
    spans = (_spans_on(terrain, ridge.outline) for ridge in ridges.pressing(evaluation))
    outlines = tuple(filter(None, spans))
    return [
        replace(found[name], outlines=outlines) if name in cohorts else found[name]
        for name in order
        if name in found
    ]


def _spans_on(
    terrain: Terrain, outline: Outline | None
) -> tuple[list[Interval], list[Interval]] | None:
    """A ridge's outline, if it was made on this terrain's cells, either way round."""
    if not (outline and (theirs := outline.terrain.cohorts) and (ours := terrain.cohorts)):
        return None
    sides = [(outline.terrain.x, theirs.x_cells), (outline.terrain.y, theirs.y_cells)]
    wanted = [(terrain.x, ours.x_cells), (terrain.y, ours.y_cells)]
    if sides == wanted:
        return outline.x_spans, outline.y_spans
    return (outline.y_spans, outline.x_spans) if sides[::-1] == wanted else None


def _views(surface: Surface | None, loans: str) -> dict[MapName, View]:
    if surface is None:
        return {}
    # Coverage keeps a cell that only launch fills, so it cannot tell whether now is too thin.
    grids = [heights.now for name, heights in surface.maps.items() if name != "coverage"]
    if all(height is None for grid in grids for row in grid for height in row):
        return {}
    return {name: View(surface, name, loans) for name in surface.maps}


def card_view(evaluation: Evaluation, card: Card) -> View | None:
    """The gap around a region or, with no PD, the bad rate."""
    if card.outline is None:
        return None
    found = _views(card.outline.terrain.cohorts, wording.cohort_loans(evaluation))
    view = found.get("gap") or found.get("actual")
    return view and replace(view, outlines=((card.outline.x_spans, card.outline.y_spans),))


def cards(evaluation: Evaluation) -> tuple[list[ridges.Told], list[ridges.Told]]:
    """The ridges that get a card and those that get a row, each by cost. Alarms have first call."""
    chosen = {ridge.name for ridge in ridges.pressing(evaluation)[:MOST_CARDS]}
    told = [ridges.tell(evaluation, ridge) for ridge in evaluation.ridges]
    carded = [one for one in told if one.ridge.name in chosen]
    return carded, [one for one in told if one.ridge.name not in chosen]


def pairs_searched(search: RidgeSearch) -> tuple[list[str], list[tuple[str, str]]]:
    """The features of which every pair was searched, and any other pairs that were."""
    pairs, group = set(map(frozenset, search.pairs)), list[str]()
    partners = Counter(name for pair in search.pairs for name in pair)
    for name in sorted(search.features, key=lambda name: -partners[name]):
        if all(frozenset((name, other)) in pairs for other in group):
            group.append(name)
    return group, [pair for pair in search.pairs if not set(pair) <= set(group)]


def cards_on(evaluation: Evaluation, terrain: Terrain) -> list[ridges.Told]:
    """The ridges that have no feature but this terrain's."""
    return [
        ridges.tell(evaluation, ridge)
        for ridge in ridges.pressing(evaluation)
        if all(condition.feature in (terrain.x, terrain.y) for condition in ridge.conditions)
    ]
