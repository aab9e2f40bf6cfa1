"""The model terrain of any object that has `predict_proba`, by asking it about every cell."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any, Protocol

import numpy as np
import pyarrow as pa

from monitor import rows
from monitor.analysis import profile, scale
from monitor.analysis.counts import Distribution, Size
from monitor.analysis.launch import Launch
from monitor.analysis.loans import Batch, Floats, Loans
from monitor.analysis.profile import NumericProfile
from monitor.errors import InputError
from monitor.result.scorecard import ModelTerrain
from monitor.result.terrain import Cell

SAMPLE = 2000  # about as many loans as are averaged over; each is predicted once for each cell

Value = float | str | None


class Estimator(Protocol):
    def predict_proba(self, loans: Any, /) -> Any:
        """For each row of a pandas frame, the chance of good and then the chance of bad."""


@dataclass(frozen=True)
class Asker:
    model: Estimator
    launch: Launch
    types: Mapping[str, Any]  # of the launch frame's columns, if it was a pandas frame

    def terrain(self, x: str, y: str, loans: Loans) -> ModelTerrain | None:
        if not hasattr(self.model, "predict_proba"):
            raise InputError(f"The model, a {type(self.model).__name__}, has no predict_proba.")
        spec, sample = self.launch.spec, _sample(loans)
        (x_cells, x_values), (y_cells, y_values) = self._steps(x), self._steps(y)
        if not (sample.num_rows and x_cells and y_cells):
            return None
        names = list(getattr(self.model, "feature_names_in_", spec.features.names))
        if unknown := [name for name in names if name not in spec.features.names]:
            raise InputError(f"The model needs {unknown[0]!r}. List it under [features].")
        cells = list(product(y_values, x_values))
        columns = {name: sample[spec.features.key(name)] for name in names}
        every_cell = pa.table(columns).take(np.tile(np.arange(len(sample)), len(cells)))
        for name, values in zip((y, x), zip(*cells, strict=True), strict=True):
            if name in names:
                forced = pa.array(values, columns[name].type)
                forced = forced.take(np.repeat(np.arange(len(cells)), len(sample)))
                every_cell = every_cell.set_column(names.index(name), name, forced)
        pds = self._predict(every_cell).reshape(len(y_cells), len(x_cells), len(sample))
        batch, line = Batch(spec, sample), spec.scale and spec.scale.line
        points = scale.to_points(pds.clip(1e-9, 1 - 1e-9), line) if line else None
        return ModelTerrain(
            x=x,
            y=y,
            x_cells=x_cells,
            y_cells=y_cells,
            x_values=x_values,
            y_values=y_values,
            loans=Size.of(batch).weight,
            pd=np.average(pds, 2, batch.weight).tolist(),
            points=None if points is None else np.average(points, 2, batch.weight).tolist(),
        )

    def _steps(self, name: str) -> tuple[list[Cell], list[Value]]:
        """Launch's commonest categories; or its bins, each with the median of its loans."""
        key = self.launch.spec.features.key(name)
        frozen = self.launch.profile(key)
        if not isinstance(frozen, NumericProfile):
            spellings = profile.spellings(self.launch.loans, key)
            names = frozen.axis.names
            # As the model met them: " 36 months" is not "36 months" to an encoder.
            raw = {text.strip(): text for text, _count in reversed(spellings.most_common())}
            return frozen.axis.cells[: len(names)], [raw[name] for name in names]
        amounts, cells = profile.distribution(self.launch.loans, key), frozen.bins.cells
        codes = frozen.bins.place(amounts.values)
        steps: dict[int, Value] = {}
        for code in np.unique(codes).tolist():
            part = Distribution(amounts.values[codes == code], amounts.weights[codes == code])
            steps[code] = float(part.quantiles(np.array([0.5]))[0])
        if frozen.counts[-1]:
            steps[len(cells) - 1] = None
        return [cells[code] for code in steps], list(steps.values())

    def _predict(self, loans: pa.Table) -> Floats:
        frame = loans.to_pandas()
        for name in set(frame).intersection(self.launch.spec.features.categorical):
            frame[name] = _as_given(frame[name], self.types.get(name))
        chances = np.asarray(self.model.predict_proba(frame), np.float64)
        if chances.shape != (len(frame), 2) or not ((chances >= 0) & (chances <= 1)).all():
            raise InputError(
                "predict_proba must give two chances from 0 to 1 for each loan: good, then bad."
            )
        return chances[:, 1]


def _sample(loans: Loans) -> pa.RecordBatch:
    """Chosen by id, so the order of the rows plays no part."""
    share = SAMPLE / max(sum(loans.map(len)), 1)

    def chosen(batch: Batch) -> pa.RecordBatch:
        return batch.table.filter(rows.loan_keys(batch.table, recurring=False) / 2.0**64 <= share)

    return pa.concat_batches(list(loans.map(chosen)))


def _as_given(texts: Any, dtype: Any) -> Any:
    """Categories are kept as text, and the model must get them in the type it was fitted on."""
    import pandas as pd

    numbers = pd.to_numeric(texts, errors="coerce")
    if dtype is None:  # as pandas would have read the file
        return numbers if numbers.count() == texts.count() else texts
    kind = getattr(dtype, "categories", np.empty(0, object)).dtype.kind
    kind = dtype.kind if kind == "O" else kind
    values = texts.eq("True") if kind == "b" else numbers if kind in "iuf" else texts
    return values.astype(dtype) if isinstance(dtype, pd.CategoricalDtype) else values
