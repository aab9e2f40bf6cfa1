"""Results written out by hand, so that a test can set exactly what a page has to show."""

import numpy as np

from monitor import months
from monitor.result import Evaluation
from monitor.spec.thresholds import Thresholds

AREAS = {"ks_drop": "ranking", "gini_drop": "ranking", "calibration": "calibration"}


def check(name, value, status="green", subject=None, why="It is within its limits."):
    area = AREAS.get(name, "data" if name in ("volume", "outcome_coverage") else "stability")
    limits = Thresholds().model_dump().get(name, {})
    return {
        "name": name,
        "subject": subject,
        "area": area,
        "value": value,
        "status": status,
        "why": why,
        "amber": limits.get("amber"),
        "red": limits.get("red"),
    }


def drift(psi, labels=("36 months", "60 months")):
    shares = [(0.9, 0.6), (0.1, 0.4)]
    bins = [
        {
            "label": label,
            "baseline": launch * 5000,
            "current": now * 1000,
            "baseline_share": launch,
            "current_share": now,
            "psi": psi * part,
        }
        for label, (launch, now), part in zip(labels, shares, (0.2, 0.8), strict=True)
    ]
    return {"kind": "categorical", "psi": psi, "bins": bins}


def sample(ks):
    bands = [
        {
            "label": label,
            "loans": 1000,
            "bads": bads,
            "bad_rate": bads / 1000,
            "bad_rate_interval": (bads / 1300, bads / 800),
            "expected_bads": bads,
            "predicted_rate": bads / 1000,
            "bads_captured": captured,
        }
        for label, bads, captured in (("> 0.1", 150, 0.75), ("≤ 0.1", 50, 1))
    ]
    return {
        "loans": 2000,
        "bads": 200,
        "unknown": 0,
        "indeterminate": 0,
        "unscored": 0,
        "bad_rate": 0.1,
        "expected_bads": 200,
        "calibration": 1,
        "calibration_interval": (0.9, 1.1),
        "auc": 0.72,
        "gini": 0.44,
        "ks": ks,
        "curve": {"loans": [0.5, 1], "goods": [0.47, 1], "bads": [0.47 + ks, 1]},
        "bands": bands,
    }


def ranges(count):
    edges = [None, *range(1, count), None]
    return [
        {"kind": "range", "label": str(index), "low": edges[index], "high": edges[index + 1]}
        for index in range(count)
    ]


def terrain(x_cells, y_cells, change=0.05):
    """Every map is higher now than at launch by `change`, or the gap lower."""
    shape = len(y_cells), len(x_cells)
    slope = np.linspace(0.02, 0.2, shape[0] * shape[1]).reshape(shape)
    rising = {"launch": slope, "now": slope + change, "diff": np.full(shape, change)}
    falling = {"launch": slope * 0, "now": -rising["diff"], "diff": -rising["diff"]}
    maps = {"coverage": rising, "predicted": rising, "actual": rising, "gap": falling}
    surface = {
        "x_cells": x_cells,
        "y_cells": y_cells,
        "launch_loans": np.full(shape, 50).tolist(),
        "now_loans": np.full(shape, 50).tolist(),
        "maps": {
            name: {side: grid.tolist() for side, grid in grids.items()}
            for name, grids in maps.items()
        },
    }
    names = {"x": "fico", "y": "dti", "x_edges": [], "y_edges": []}
    return names | {"month": surface, "cohorts": surface}


def evaluation(features=None, more_checks=(), about=None, **fields):
    """`features` maps a name to its PSI and light. The lights follow from the checks."""
    features = {"term": (0.31, "red"), "dti": (0.02, "green")} if features is None else features
    usual = [
        check("score_psi", 0.03),
        check("ks_distance", 0.04),
        check("ks_drop", 0.05),
        check("calibration", 1.0),
        check("volume", 1.0),
        *(check("feature_psi", psi, light, name) for name, (psi, light) in features.items()),
    ]
    checks = list({(c["name"], c["subject"]): c for c in [*usual, *more_checks]}.values())
    checks = fields.pop("checks", checks)
    severity = ["not_due", "green", "insufficient", "amber", "red"]
    lights = {
        c["area"]: c["status"] for c in sorted(checks, key=lambda c: severity.index(c["status"]))
    }
    figures = {"loans": 1000, "score_psi": 0.02, "ks_distance": 0.03, "auc": 0.7, "ks": 0.3}
    score = drift(0.03, ("≤ 0.1", "> 0.1")) | {
        "ks_distance": 0.04,
        "mean": {"baseline": 0.1, "current": 0.11},
        "scores": [0.05, 0.2],
        "baseline_cdf": [0.9, 1],
        "current_cdf": [0.6, 1],
    }
    whole = {
        "model": "cards",
        "month": "2025-06",
        "status": max(lights.values(), key=severity.index),
        "lights": lights,
        "checks": checks,
        "breaches": [
            {"name": c["name"], "subject": c["subject"], "level": c["status"]}
            | {"state": "continuing" if index % 2 else "new", "since": "2025-06"}
            for index, c in enumerate(c for c in checks if c["status"] in ("amber", "red"))
        ],
        "notes": [],
        "stability": {
            "loans": 1000,
            "score": score,
            "features": {name: drift(psi) for name, (psi, _light) in features.items()},
        },
        "performance": sample(0.32) | {"cohorts": ["2024-05", "2024-06"], "baseline": sample(0.35)},
        "terrains": [terrain(ranges(6), ranges(5))],
        "trend": [
            figures
            | {"month": month, "version": 1, "status": "green", "lights": lights, "calibration": 1}
            for month in months.between("2025-02", "2025-05")
        ],
        "data": {"received": 1003, "used": 1000, "left_out": {"duplicate": 3}, "receipts": []},
        "about": {
            "title": "Cards A-score",
            "owner": "Retail risk",
            "tier": None,
            "kind": "application",
            "language": "en",
            "limitations": [],
            "score_column": "pd",
            "score_unit": "pd",
            "higher_is_safer": False,
            "weighted": False,
            "window_months": 12,
            "pool_months": 2,
            "thresholds": Thresholds().model_dump(),
        }
        | (about or {}),
        "baseline": {"loans": 5000, "months": [], "sample": "holdout", "outcomes": "complete"},
        "code_version": "0.1.0",
    }
    return Evaluation.model_validate(whole | fields)


def crowded(letters="W", features=200):
    """Everything that page one shows, at its longest."""
    long = letters * 300
    words = " ".join([letters * 9] * 60)
    return evaluation(
        {f"{long}{index}": (3 + index / 100, "red") for index in range(features)},
        [
            check("score_psi", 0.9, "red"),
            check("gini_drop", 0.9, "red"),
            check("calibration", 0.1, "amber"),
            *(check(f"{long[:40]}{n}", None, "insufficient", why=f"{n} {words}") for n in range(5)),
            check("ridge", None) | {"area": "ridges"},
        ],
        about={"title": words, "owner": long, "tier": long, "limitations": [words] * 4},
        model=long[:60],
        notes=[words] * 2,
        version=12,
        terrains=[],
    )
