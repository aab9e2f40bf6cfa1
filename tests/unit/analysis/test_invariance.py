"""What must make no difference to a result, and inputs that must not break one."""

import json

import numpy as np
import pytest

import monitor
from monitor import spool
from monitor.analysis import loans
from monitor.intake import limits
from monitor.result import Evaluation
from tests import books

SPEC, WEIGHTED = books.model(), books.model(columns={"weight": "weight"})
# PDs that differ in their last bit alone would tie once they are points.
LAUNCH, LOANS = (
    table.round({"pd": 8}).assign(score=lambda rounded: books.points(rounded.pd))
    for table in (books.launch(2000), books.loans(1500, shift=0.5, signal=0.6))
)


def flat(value, path=""):
    if not isinstance(value, dict | list):
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {k: v for key, part in items for k, v in flat(part, f"{path}/{key}").items()}


def same(result):
    return pytest.approx(flat(result))


@pytest.fixture(scope="module")
def plain():
    return books.evaluate(SPEC, LAUNCH, LOANS)


def test_row_order(plain):
    shuffled = (table.sample(frac=1, random_state=0) for table in (LAUNCH, LOANS))
    assert flat(books.evaluate(SPEC, *shuffled)) == same(plain)


def test_a_blank_column_that_the_model_does_not_name(plain):
    assert books.evaluate(SPEC, LAUNCH, LOANS.assign(notes=None)) == plain


@pytest.mark.parametrize("memory", [0, 30_000, 1 << 28])
def test_batch_size_threads_and_spilling_to_disk(plain, monkeypatch, memory):
    add = spool.Spool.add

    def add_in_pieces(self, batch):
        for start in range(0, len(batch), 333):
            add(self, batch.slice(start, 333))

    monkeypatch.setattr(spool.Spool, "add", add_in_pieces)
    monkeypatch.setattr(spool, "MEMORY_BYTES", memory)
    in_turn = books.evaluate(SPEC, LAUNCH, LOANS)
    assert flat(in_turn) == same(plain)
    monkeypatch.setattr(loans, "WORTH_A_THREAD", 0)
    assert books.evaluate(SPEC, LAUNCH, LOANS) == in_turn


def test_points_against_the_pd(plain):
    spec = books.model(columns={"pd": None, "score": "score"}, scale=books.SCALE)
    in_points = books.evaluate(spec, LAUNCH, LOANS)
    for name in ("ks_distance", "ks_drop", "gini_drop", "calibration"):
        assert books.check(in_points, name) == pytest.approx(books.check(plain, name))


def test_points_with_no_scale_have_no_calibration(plain):
    result = books.evaluate(books.model(columns={"pd": None, "score": "score"}), LAUNCH, LOANS)
    assert result["performance"]["auc"] == pytest.approx(plain["performance"]["auc"])
    assert result["performance"]["expected_bads"] is None
    assert ("calibration", None) not in books.lights(result)


def test_whole_weights_against_repeated_rows():
    tables = [table.assign(weight=1 + table.index % 3) for table in (LAUNCH, LOANS)]
    repeated = [t.loc[t.index.repeat(t.weight)].assign(id=lambda r: range(len(r))) for t in tables]
    results = books.evaluate(WEIGHTED, *tables), books.evaluate(SPEC, *repeated)
    figures = [
        {k: v for k, v in flat([r["stability"], r["performance"]]).items() if "interval" not in k}
        for r in results
    ]
    assert figures[0] == pytest.approx(figures[1])


@pytest.mark.parametrize("factor", [1e-4, 0.37, 1000])
@pytest.mark.parametrize("count", [150, 1500])
def test_scaling_all_weights_changes_no_light(factor, count):
    def checks(factor):
        loans = LOANS[:count].replace({"term": {"60": "48"}})
        tables = [table.assign(weight=factor * table.amount / 1e4) for table in (LAUNCH, loans)]
        found = books.evaluate(WEIGHTED, *tables)["checks"]
        return flat([[check["status"], check["value"], check["p_value"]] for check in found])

    assert checks(factor) == pytest.approx(checks(1))


def cycle(*values):
    return lambda table: np.resize(values, len(table))


MOST = limits.LARGEST_NUMBER
ODD = {
    "all blank": {"fico": None, "dti": None, "term": None},
    "constants": {"fico": 1, "dti": 0, "term": "x", "pd": 0.1, "score": 600},
    "extremes": {"fico": cycle(-MOST, MOST, 0, 1), "dti": cycle(5e-324, 0, -5e-324, 1e-323)},
    "huge": {"fico": lambda t: (t.fico - 700) * 1e97, "score": lambda t: t.score * 1e97},
    "tiny": {"dti": lambda t: t.dti * 1e-320, "pd": 1e-320, "score": 21_000},
    "PDs of 0": {"pd": 0.0},
    "PDs of 1": {"pd": 1.0},
    "PDs of 0 and 1": {"pd": lambda table: table.bad * 1.0},
    "mostly unscored": {key: cycle(0.1, *[np.nan] * 99) for key in ("pd", "score")},
    "no goods": {"bad": 1},
    "no bads": {"bad": 0},
    "no outcomes": {"bad": None},
    "a category each": {"term": lambda table: "{" + table.id},
}
MODELS = [
    books.model(terrain={"pairs": [["fico", "dti"], ["term", "dti"]]}),
    books.model(columns={"pd": None, "score": "score", "weight": "amount"}, scale=books.SCALE),
    books.model(features=None, kind="behaviour"),
]


@pytest.mark.parametrize("odd", ODD)
@pytest.mark.parametrize("spec", MODELS)
def test_odd_input_gives_strict_json_that_reads_back(spec, odd):
    launch, loans = LAUNCH[:600], LOANS[:300]
    odd_launch, odd_loans = launch.assign(**ODD[odd]), loans.assign(**ODD[odd])
    for tables in ((odd_launch, loans), (launch, odd_loans), (odd_launch, odd_loans)):
        result = monitor.Baseline.fit(spec, tables[0]).evaluate(tables[1], books.MONTH)
        text = json.dumps(result.to_dict(), allow_nan=False)
        assert Evaluation.model_validate_json(text) == result.evaluation
