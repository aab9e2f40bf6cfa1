"""LendingClub loans, against figures that were computed apart from this product."""

import json

import pytest
from pypdf import PdfReader

from tests import books


def near(expected):
    return pytest.approx(expected, abs=1e-6)


def run_book(cli, folder):
    name, expected = folder.name, json.loads((folder / "expected.json").read_text())
    cli("model", "add", folder / "model.toml")
    cli("baseline", "set", name, folder / "launch.csv.gz")
    cli("load", name, folder / "live.csv.gz")
    if (folder / "outcomes.csv.gz").exists():
        cli("load", name, folder / "outcomes.csv.gz", "--outcomes")
    results = {result["month"]: result for result in cli("run", name, "--all", "--json").json}
    assert list(results) == list(expected["months"])
    for month, figures in expected["months"].items():
        stability, performance = results[month]["stability"], results[month]["performance"]
        assert stability["loans"] == figures["stability"]["loans"]
        assert stability["score"]["psi"] == near(figures["stability"]["score_psi"])
        assert stability["score"]["ks_distance"] == near(figures["stability"]["ks_distance"])
        for feature, psi in figures["stability"]["feature_psi"].items():
            assert stability["features"][feature]["psi"] == near(psi)
        if figures["performance"] is None:
            assert performance is None
            continue
        for found, wanted in (
            (performance, figures["performance"]),
            (performance["baseline"], expected["baseline"]),
        ):
            assert {key: found[key] for key in wanted} == near(wanted)
    cli("report", name, "--month", month, "-o", "report.pdf")
    (attached,) = PdfReader("report.pdf").attachments.values()
    assert json.loads(attached[0]) == results[month]
    return results


def test_a_book_that_does_not_change_is_green_in_every_month(cli, shared):
    results = run_book(cli, shared / "data" / "lc2014")
    assert {result["status"] for result in results.values()} == {"green"}


def test_real_drift_is_red(cli, shared):
    results = run_book(cli, shared / "data" / "lc2007")
    for month, result in results.items():
        term = books.check(result, "feature_psi", "term")["status"]
        assert term == ("red" if month >= "2010-05" else "green")
    assert books.check(results["2011-10"], "ks_drop")["status"] == "red"
