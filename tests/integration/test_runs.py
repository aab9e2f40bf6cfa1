from concurrent.futures import ThreadPoolExecutor
from datetime import date

import numpy as np
import pytest

from monitor import InputError, months
from monitor.jobs import baseline
from monitor.jobs.run import months_to_run
from tests import books
from tests.product import Lender

WINDOW = {"window_months": 6, "pool_months": 1}


def test_a_stored_run_has_the_figures_of_the_python_api(any_database):
    launch, loans = books.launch(), books.loans(1500, shift=0.5)
    lender = Lender(any_database, launch)
    lender.load(loans)
    stored, direct = lender.run(), books.evaluate(lender.spec, launch, loans)
    for part in ("status", "stability", "performance", "terrains"):
        assert stored[part] == direct[part]
    assert (stored["version"], direct["version"]) == (1, None)


def test_only_what_a_month_uses_adds_a_version(database):
    lender, loans = Lender(database), books.loans(300)
    lender.load(may := books.loans(300, "2024-05"))
    lender.load(loans)
    lender.run("2024-05")
    first = lender.run()
    lender.load(books.loans(300, "2024-07"))
    lender.load(may.assign(dti=may.dti + 1))
    assert lender.run("2024-05")["version"] == 2
    lender.update(notify={"alerts": ["risk@example.com"]})
    lender.void(lender.load(loans.assign(pd=0.5)).number)
    assert lender.run() == first


def test_each_kind_of_change_adds_a_version_that_says_why(database):
    lender, loans = Lender(database), books.loans(300)
    lender.load(loans)
    lender.run()

    def why():
        (reason,) = lender.run()["record"]["changes"]
        return reason

    number = lender.load(loans[:5].assign(pd=0.5), source_name="fix.csv").number
    assert why() == f"Load {number} (fix.csv) corrected loans of 2024-06: 5."
    lender.void(number)
    assert why() == f"Load {number} (fix.csv) was withdrawn: a mistake"
    lender.load(loans[:3].assign(bad=1 - loans.bad), outcomes=True)
    assert "outcomes of 2024-06: 3." in why()
    lender.load(loans[:2].drop(columns="bad").assign(date="2024-07-01"))
    assert "moved loans out of 2024-06" in why()
    lender.update(thresholds={"score_psi": {"amber": 0.05}})
    assert why() == "The model file changed to version 2: a new policy"
    lender.call(baseline.set_from_file, books.launch(seed=1), reason="a new sample")
    assert why() == "The baseline changed to version 2: a new sample"
    assert lender.run()["version"] == 7


def test_runs_at_the_same_time_store_one_version(database):
    lender = Lender(database)
    lender.load(books.loans(300))
    with ThreadPoolExecutor(3) as pool:
        assert {result["version"] for result in pool.map(lender.run, [books.MONTH] * 3)} == {1}


def test_earlier_runs_give_the_trend_the_volume_and_the_breaches(database):
    lender = Lender(database, outcome=None)
    story = [(400, 0), (400, 1), (400, 1), (400, 0), (400, 0), (20, 0), (0, 0), (400, 0)]
    chosen = months.between("2024-01", "2024-08")
    for month, (count, shift) in zip(chosen, story, strict=True):
        if count:
            lender.load(books.loans(count, month, shift=shift))
    assert lender.call(months_to_run) == chosen
    results = [lender.run(month) for month in chosen]
    states = [[b["state"] for b in r["breaches"] if b["name"] == "score_psi"] for r in results[:6]]
    assert states == [[], ["new"], ["continuing"], ["continuing"], ["cleared"], []]
    volumes = [books.check(result, "volume")["status"] for result in results]
    assert volumes == [*["not_due"] * 3, "green", "green", "amber", "red", "green"]
    assert [point["loans"] for point in results[-1]["trend"]] == [count for count, _ in story[:-1]]


def test_a_month_with_no_loans_still_has_its_performance(database):
    lender = Lender(database, books.launch(20_000), outcome=WINDOW, lending_ended="2024-06")
    lender.load(books.book(["2023-12", "2024-01"], 8000), as_of=date(2024, 9, 1))
    due, ended = lender.run("2024-06"), lender.run("2024-07")
    assert (due["status"], due["performance"]["loans"]) == ("red", 8000)
    assert (ended["status"], ended["performance"]["loans"]) == ("green", 8000)


def test_a_column_added_later_is_not_recorded_rather_than_missing(database):
    lender = Lender(database, features={"numeric": ["fico"]})
    lender.load(loans := books.loans(300))
    lender.update()
    lender.call(baseline.set_from_file, books.launch(), reason="with dti")
    check = books.check(lender.run(), "feature_psi", "dti")
    assert (check["status"], check["value"]) == ("insufficient", None)
    assert "not recorded" in check["why"]
    lender.load(loans)
    assert books.check(lender.run(), "feature_psi", "dti")["status"] == "green"


def test_kept_columns_can_be_monitored_later(database):
    launch, loans = books.launch(), books.loans(600)
    plain = {"numeric": ["fico"], "categorical": []}
    lender = Lender(database, launch, columns={"keep": ["dti", "term"]}, features=plain)
    lender.load(loans)
    lender.update()
    assert lender.run()["stability"] == books.evaluate(books.model(), launch, loans)["stability"]


def test_loans_stored_without_the_score_now_named_are_refused(database):
    lender = Lender(database)
    lender.load(books.loans(300))
    lender.update(columns={"pd": None, "score": "score"})
    with pytest.raises(InputError, match=r"before the model file named columns\.score"):
        lender.run()


def test_a_baseline_of_stored_months_is_frozen_and_never_judged_against_itself(any_database):
    lender = Lender(any_database, launch=False, outcome={"pool_months": 2})
    lender.load(loans := books.book(["2024-04", "2024-05", "2024-06"], 800))
    lender.call(baseline.set_from_months, "2024-03", "2024-05")
    before = lender.run()
    assert before["baseline"]["months"] == ["2024-04", "2024-05"]
    assert before["performance"]["cohorts"] == ["2024-06"]
    assert books.check(lender.run("2024-05"), "ks_drop")["status"] == "not_due"
    lender.load(loans.assign(pd=loans.pd / 2, bad=loans.bad[::-1].to_numpy()))
    assert (
        lender.run()["performance"]["baseline"]["auc"] == before["performance"]["baseline"]["auc"]
    )


@pytest.mark.parametrize("from_file", [True, False])
def test_an_open_baseline_is_completed_as_a_logged_version(database, from_file):
    lender = Lender(database, launch=False, outcome=WINDOW)
    launch = books.loans(2000, "2023-10")
    if from_file:
        lender.call(baseline.set_from_file, launch, as_of=date(2023, 12, 1))
    else:
        lender.load(launch, as_of=date(2023, 12, 1))
        lender.call(baseline.set_from_months, "2023-10", "2023-10")
    lender.load(books.book(["2023-12", "2024-06"], 2000), as_of=date(2024, 7, 1))
    waiting = lender.run()
    assert books.check(waiting, "ks_drop")["status"] == "not_due"
    assert waiting["performance"]["baseline"]["auc"] is None
    assert lender.load(launch, outcomes=True, as_of=date(2024, 7, 1)).contents.unmatched == 0
    done = lender.run()
    assert done["performance"]["baseline"]["bads"] == launch.bad.sum()
    assert done["record"]["baseline_version"] == 2
    assert done["stability"] == waiting["stability"]
    assert lender.run()["version"] == 2


def test_a_live_loan_with_a_launch_loans_id_is_another_loan(database):
    launch, loans = books.launch(500), books.loans(500)
    lender = Lender(database, launch.assign(id=np.arange(500)))
    assert lender.load(loans.assign(id=np.arange(500))).contents.loans.new == 500
    performance = lender.run()["performance"]
    assert (performance["bads"], performance["baseline"]["bads"]) == (
        loans.bad.sum(),
        launch.bad.sum(),
    )


def test_a_refused_baseline_leaves_nothing(database):
    lender, launch = Lender(database, launch=False), books.launch()
    for table, cause in ((launch.assign(pd=1 - launch.pd), "other way"), (launch[:0], "none")):
        with pytest.raises(InputError, match=cause):
            lender.call(baseline.set_from_file, table)
    assert lender.sql("SELECT count(*) FROM loans_1") == [(0,)]
    with pytest.raises(InputError, match="monitor baseline set"):
        lender.run()
