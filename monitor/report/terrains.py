"""Which maps the report draws."""

from dataclasses import dataclass

from monitor.report import wording
from monitor.result import Evaluation
from monitor.result.terrain import MapName, Surface, Terrain


@dataclass(frozen=True)
class View:
    surface: Surface
    name: MapName
    loans: str


def views(evaluation: Evaluation, terrain: Terrain) -> list[View]:
    """Coverage, predicted, actual and gap, as far as there are loans enough to draw them."""
    month = _views(terrain.month, wording.month_loans(evaluation))
    cohorts = _views(terrain.cohorts, wording.cohort_loans(evaluation))
    # Predicted risk is drawn for the matured loans where it can be, to be read against actual.
    found = month | cohorts
    predicted: MapName = "predicted" if "predicted" in found else "points"
    order: tuple[MapName, ...] = ("coverage", predicted, "actual", "gap")
    return [found[name] for name in order if name in found]


def _views(surface: Surface | None, loans: str) -> dict[MapName, View]:
    if surface is None:
        return {}
    # Coverage keeps a cell that only launch fills, so it cannot tell whether now is too thin.
    grids = [heights.now for name, heights in surface.maps.items() if name != "coverage"]
    if all(height is None for grid in grids for row in grid for height in row):
        return {}
    return {name: View(surface, name, loans) for name in surface.maps}
