"""Maps of a book over two features."""

from typing import Literal

from monitor.result.part import Count, Part

Grid = list[list[float | None]]  # [y][x]; None where a cell has too few loans
MapName = Literal["coverage", "predicted", "points", "actual", "gap"]


class Cell(Part):
    """A step along an axis. Ranges come in rising order; any other kind is a strip or category."""

    kind: Literal["range", "value", "special", "missing", "category"]
    label: str
    low: float | None = None  # of a range or a value; None at an open end
    high: float | None = None


class Map(Part):
    launch: Grid
    now: Grid
    diff: Grid  # now − launch


class Surface(Part):
    """Launch and one set of current loans on one grid, merged as far as the thinner needs."""

    x_cells: list[Cell]
    y_cells: list[Cell]
    launch_loans: list[list[Count]]
    now_loans: list[list[Count]]
    launch_bads: list[list[Count]] | None = None
    now_bads: list[list[Count]] | None = None
    # The gap is predicted − actual: below zero is riskier than thought.
    maps: dict[MapName, Map]


class Terrain(Part):
    x: str
    y: str
    x_edges: list[float]  # frozen at launch, before any merging; empty for categories
    y_edges: list[float]
    month: Surface | None  # the month's loans: coverage, and predicted risk
    cohorts: Surface | None  # the matured cohorts: predicted, actual and gap
