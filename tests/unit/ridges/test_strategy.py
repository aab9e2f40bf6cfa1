import csv
import io
import json

import numpy as np
import openpyxl
import pytest
from scipy.special import expit, logit

from monitor.analysis.strategy import strategy
from monitor.errors import InputError
from monitor.export import rules, sheets
from monitor.export import strategy as files
from tests import books
from tests.unit.ridges.stories import corner, fit, plant, typed


@pytest.fixture(scope="module")
def loans():
    return plant(books.loans(30_000), odds=8)


def tables(baseline, loans, x="fico", y="dti", **options):
    return strategy(baseline.launch, typed(baseline.launch.spec, loans), x, y, **options)


def zones(table):
    return [zone for row in table.zones for zone in row]


def test_zones_hold_every_loan_once(loans):
    loans = loans.assign(
        term=loans.term.where(loans.index % 50 > 0), dti=loans.dti.where(loans.index % 70 > 0)
    )
    table = tables(fit(), loans, "term", "dti")
    assert sum(zone.loans for zone in zones(table)) == len(loans)
    for zone in zones(table):
        held = loans.query(zone.rule.pandas)
        assert (zone.loans, zone.bads) == (len(held), held.bad.sum())
        assert zone.expected_bads == pytest.approx(held.pd.sum())
        assert ("thin" in zone.review) == (len(held) < 30) == (zone.tier is None)


def test_smoothed_rates_are_nearer_the_truth_than_raw_rates_or_the_model(loans):
    truth = expit(logit(loans.pd) + np.log(8) * corner(loans))
    found = zones(tables(fit(), loans))
    true = np.array([truth[loans.eval(zone.rule.pandas)].mean() for zone in found])
    smoothed, raw, model = (
        np.square(np.array([getattr(zone, name) for zone in found]) - true).mean()
        for name in ("smoothed_rate", "bad_rate", "predicted_rate")
    )
    assert smoothed < min(raw, model)


@pytest.mark.parametrize("column", ["pd", "score"])
def test_cut_offs_meet_the_target_on_fresh_loans(loans, column):
    points = {"columns": {"pd": None, "score": "score"}, "scale": books.SCALE}
    baseline = fit(**points if column == "score" else {})
    table = tables(baseline, loans, "dti", "term", target_bad_rate=0.08)
    fresh, approved = plant(books.loans(100_000, seed=1), odds=8), 0
    for zone in zones(table):
        if zone.cut_off and zone.cut_off.score is not None:
            sign = ">=" if table.higher_is_safer else "<="
            passes = f"{zone.rule.pandas} and {column} {sign} {zone.cut_off.score}"
            share = len(loans.query(passes)) / zone.loans
            assert zone.cut_off.approved == pytest.approx(share)
            assert zone.cut_off.bad_rate <= 0.08
            if zone.rule.conditions[0].at_most and zone.rule.conditions[0].at_most <= 22:
                approved = approved | fresh.eval(passes)
    assert fresh.bad[approved].mean() == pytest.approx(0.08, abs=0.012)


def test_ridges_go_to_review_and_harsh_zones_are_named(loans):
    baseline = fit()
    ridges = baseline.evaluate(loans, books.MONTH).evaluation.ridges
    table = tables(baseline, loans, ridges=ridges, tier_limits=[0.05, 0.2], target_bad_rate=0.03)
    assert (table.zones[-1][-1].ridges, table.zones[0][-1].review) == ([ridges[0].name], [])
    assert (table.zones[0][-1].tier, table.zones[-1][0].tier) == ("A", "C")
    assert table.zones[-1][0].review == ["over_target"]
    kind = plant(books.loans(30_000), lambda loans: (loans.fico < 650) & (loans.dti > 25), 0.15)
    assert tables(baseline, kind).zones[-1][0].harsh
    assert not any(zone.harsh for zone in zones(tables(baseline, books.loans(30_000))))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"y": "fico"}, "two different features"),
        ({"y": "age"}, "two different features"),
        ({"target_bad_rate": 5}, "0.05 for 5%"),
        ({"tier_limits": [0.2, 0.1]}, "rising"),
    ],
)
def test_a_bad_request_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        tables(fit(books.launch()), books.loans(100), **options)


def test_a_biased_part_of_the_outcomes_is_refused(loans):
    with pytest.raises(InputError, match="nearly all known"):
        tables(fit(), loans.assign(bad=loans.bad.where(loans.index % 2 == 0)))


def test_the_files_hold_the_tables(loans):
    table = tables(fit(), loans, "fico", "term")
    workbook = openpyxl.load_workbook(io.BytesIO(files.xlsx(table, ["loans, 2024-06"])))
    tiers = list(workbook["Risk tiers"].values)[-len(table.y_labels) :]
    assert [list(row[1:]) for row in tiers] == [[z.tier for z in row] for row in table.zones]
    lines = list(csv.DictReader(io.StringIO(files.csv(table).decode("utf-8-sig"))))
    assert [float(line["loans"]) for line in lines] == [zone.loans for zone in zones(table)]
    assert [line["sql"] for line in lines] == [zone.rule.sql for zone in zones(table)]


def test_text_never_becomes_a_formula():
    texts = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1", "#N/A", "a\x01b", "http://x"]
    sheet = sheets.Sheet("a/b", ["=head", "n"], [[text, -1.5] for text in texts], ["=note"])
    page = openpyxl.load_workbook(io.BytesIO(sheets.to_xlsx([sheet]))).active
    cells = [cell for cell in page["A"] if cell.value]
    assert {cell.data_type for cell in cells} == {"s"}
    assert [cell.value for cell in cells[2:]] == [text.replace("\x01", "\ufffd") for text in texts]
    lines = list(csv.reader(io.StringIO(sheets.to_csv(sheet).decode("utf-8-sig"))))
    assert [line[0] for line in lines[:7]] == ["'" + text for text in ["=head", *texts[:6]]]
    assert lines[1][1] == "-1.5"


def test_rules_are_exported_with_their_back_test(loans):
    cards = rules.of(fit().evaluate(loans, books.MONTH).evaluation)
    (rule,) = json.loads(rules.as_json(cards))
    assert (rule["state"], rule["back_test"]["flagged"]) == ("new", rule["loans"] / len(loans))
    assert len(eval(rules.as_pandas(cards), {"loans": loans})) == rule["loans"]
    assert rules.as_sql(cards).splitlines()[3:] == [rule["sql"]]
