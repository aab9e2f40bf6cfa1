"""Seeded Parquet and CSV books for timing. A file that is already there is used again."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from scipy.special import expit

from monitor import months, rows

CATEGORIES = {"term": 2, "purpose": 12, "region": 25}
PART = 250_000


def numeric(features):
    return [f"x{number}" for number in range(features - len(CATEGORIES))]


def model_file(folder, features=12, window=0):
    path = folder / f"model-{features}-{window}.toml"
    path.write_text(f"""
        name = "speed"
        columns = {{ id = "id", date = "date", pd = "pd" }}
        features = {{ numeric = {numeric(features)}, categorical = {list(CATEGORIES)} }}
        outcome = {{ column = "bad", window_months = {window}, pool_months = {3 if window else 1} }}
    """)
    return path


def loans(folder, month, count, features=12, suffix=".parquet", random_ids=False):
    """One month's file: id, date, pd, the features, and bad."""
    path = folder / f"{month}-{count}-{features}{'-random' if random_ids else ''}{suffix}"
    if not path.exists():
        parts = (
            _part(month, first, min(PART, count - first), features, random_ids)
            for first in range(0, count, PART)
        )
        draft = Path(f"{path}.part")
        writer = pyarrow.csv.CSVWriter if suffix == ".csv" else pyarrow.parquet.ParquetWriter
        with writer(draft, _part(month, 0, 1, features).schema) as out:
            for part in parts:
                out.write_table(part)
        draft.rename(path)
    return path


def _part(month, first, count, features, random_ids=False):
    number = int(month.replace("-", ""))
    random = np.random.default_rng([number, first])
    risk, columns = np.full(count, -2.9), {}
    for index, name in enumerate(numeric(features)):
        driver = random.normal(size=count)
        risk += driver * 0.5 / (1 + index)
        # Scores, ratios and amounts, some with blanks.
        shapes = (
            (700 + 40 * driver).round(),
            (18 + 7 * driver).round(2),
            np.exp(10 + driver).round(-1),
        )
        columns[name] = pa.array(shapes[index % 3], mask=random.random(count) < 0.02 * (index % 2))
    for name, kinds in CATEGORIES.items():
        codes = (kinds * random.random(count) ** 2).astype(int)
        columns[name] = pa.array([f"{name}_{kind}" for kind in range(kinds)]).take(codes)
    pd = expit(risk).round(6)
    ids = (number * 10**8 + first + np.arange(count)).astype(np.uint64)
    return pa.table(
        {
            "id": pa.array(rows.mix(ids) if random_ids else ids).cast(pa.string()),
            "date": np.datetime64(months.first_day(month)) + random.integers(0, 28, count),
            "pd": pd,
            **columns,
            "bad": (random.random(count) < pd).astype(np.int64),
        }
    )
