"""The model terrain of a points table: its partial dependence on two features."""

import numpy as np

from monitor.analysis import points, terrain
from monitor.analysis.counts import Distribution
from monitor.analysis.launch import Launch
from monitor.analysis.loans import Batch, Floats, Loans
from monitor.result.scorecard import ModelTerrain
from monitor.spec import Spec


def terrains(launch: Launch, loans: Loans) -> list[ModelTerrain]:
    """For each of the run's pairs that the table uses."""
    features = points.of_model(launch.spec)
    if not features or not loans.keys >= {feature.key for feature in features}:
        return []
    used = {feature.name for feature in features}
    pairs = (pair for pair in terrain.pairs(launch) if used.issuperset(pair))
    return list(filter(None, (of_table(launch.spec, x, y, loans) for x, y in pairs)))


def of_table(spec: Spec, x: str, y: str, loans: Loans) -> ModelTerrain | None:
    """Exact: points add up, so one count of what the other features give serves every cell."""
    others = {feature.name: feature for feature in points.of_model(spec)}
    axes = others.pop(x), others.pop(y)
    base = spec.points_table.card.base if spec.points_table else 0.0

    def count(batch: Batch) -> tuple[Distribution, np.ndarray, np.ndarray]:
        rest = sum((f.points[f.codes(batch)] for f in others.values()), np.full(len(batch), base))
        across, up = (np.bincount(f.codes(batch), batch.weight, len(f.bins)) for f in axes)
        return Distribution.of(rest.round(9), batch.weight), across, up

    rests, *by_bin = zip(*loans.map(count), strict=True)
    rest = Distribution.merge(rests)
    across, up = (_steps(f, np.sum(n, axis=0)) for f, n in zip(axes, by_bin, strict=True))
    if not (rest.total and across and up):
        return None
    added = np.add.outer(axes[1].points[up], axes[0].points[across])
    line = spec.scale and spec.scale.line
    return ModelTerrain(
        x=x,
        y=y,
        x_cells=[cell for code, cell in enumerate(axes[0].cells) if code in across],
        y_cells=[cell for code, cell in enumerate(axes[1].cells) if code in up],
        loans=rest.total,
        pd=_mean_pds(rest, added, line).tolist() if line else None,
        points=(added + rest.mean).tolist(),
    )


def _steps(feature: points.Feature, loans: Floats) -> list[int]:
    """Every range, and the other bins that have both points and loans."""
    return [
        code
        for code, cell in enumerate(feature.cells)
        if cell.kind == "range" or (loans[code] and not np.isnan(feature.points[code]))
    ]


def _mean_pds(rest: Distribution, added: Floats, line: tuple[float, float]) -> Floats:
    # A cell multiplies every loan's odds alike, which spares an exponential for each loan in each.
    offset, factor = line
    odds = np.exp(((rest.values - rest.mean) / factor).clip(-300, 300))
    factors = np.exp(((added + rest.mean - offset) / factor).clip(-300, 300))
    sums = [(rest.weights / (1 + odds * times)).sum() for times in factors.flat]
    return np.reshape(sums, added.shape) / rest.total
