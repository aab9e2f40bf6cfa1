"""Spark, with several partitions, against the same loans in this process."""

import re

import numpy as np
import pandas as pd
import pytest

import monitor
from monitor.errors import InputError
from monitor.spark import bounds, cluster
from tests import books
from tests.spark.compare import differences

pytestmark = pytest.mark.spark

MONTHS = ["2024-02", "2024-03", "2024-04", "2024-05", "2024-06"]
DATED = {"window_months": 3, "pool_months": 2, "bad_date": "bad_on", "as_of": "seen"}


def dated(loans, seed=0):
    days = pd.to_timedelta(np.random.default_rng(seed).integers(5, 85, len(loans)), "D")
    went_bad = (pd.to_datetime(loans["date"]) + days).where(loans["bad"] == 1)
    return loans.assign(bad_on=went_bad.dt.date, seen="2024-12-01")


def with_ridge(loans):
    risen = (loans["fico"] > 720) & (loans["dti"] > 20)
    return loans.assign(bad=loans["bad"] | (risen & (loans.index % 3 == 0)))


@pytest.fixture
def jobs(monkeypatch):
    """The bytes that each count brought to the driver."""
    sizes, each_partition = [], cluster.each_partition

    def counted(frame, work):
        answers = each_partition(frame, work)
        sizes.append(sum(len(each[0]) for each in answers if isinstance(each, tuple)))
        return answers

    monkeypatch.setattr(cluster, "each_partition", counted)
    return sizes


def test_a_whole_evaluation_is_the_same(frame, jobs):
    spec = books.model(outcome=DATED, columns={"exposure": "amount"})
    launch = dated(books.loans(6000, "2022-01"))
    book = dated(with_ridge(books.book(MONTHS, 3000)))
    loans = pd.concat([book.drop(columns=["bad", "bad_on", "seen"])] * 2)[: len(book) + 7]
    outcomes = book[["id", "bad", "bad_on", "seen"]].sample(frac=1, random_state=1)
    outcomes.iloc[:3, 0] = ["no", "such", "loans"]

    local = books.evaluate(spec, launch, loans, outcomes=outcomes)
    there = books.evaluate(spec, frame(launch), frame(loans), outcomes=frame(outcomes))

    assert local["ridges"] and local["early_warning"]["vintages"]
    assert (there["data"]["left_out"]["duplicate"], there["data"]["unmatched_outcomes"]) == (7, 3)
    assert books.lights(there) == books.lights(local)
    assert differences(local, there) == []
    assert 0 < len(jobs) <= 60  # each is a Spark job


def test_rounded_scores_keep_the_lights_the_ridges_and_the_stated_bound(frame, monkeypatch):
    monkeypatch.setattr(bounds, "steps_for", lambda _parts: 300)
    baseline = monitor.Baseline.fit(books.model(), books.launch(6000))
    loans, only = with_ridge(books.loans(8000)), ["stability", "ranking", "calibration", "ridges"]
    local, there = (baseline.evaluate(t, only=only).to_dict() for t in (loans, frame(loans)))

    bound = float(re.search(r"within ([\d.]+) of", there["notes"][-1])[1])
    assert bound <= 2 / 300 * 1.1
    for figure in ("auc", "ks"):
        assert 0 < abs(there["performance"][figure] - local["performance"][figure]) <= bound
    distances = [result["stability"]["score"]["ks_distance"] for result in (local, there)]
    assert abs(distances[0] - distances[1]) <= bound
    assert books.lights(there) == books.lights(local)
    assert [r["sql"] for r in there["ridges"]] == [r["sql"] for r in local["ridges"]] != []


def test_recurring_accounts_are_counted_once_and_stay_in_the_cluster(frame, jobs):
    spec = books.model(kind="behaviour", outcome={"pool_months": 3}, segments={"columns": ["term"]})
    baseline = monitor.Baseline.fit(spec, books.launch())
    loans = books.book(MONTHS[2:], 4000).round({"pd": 2})
    loans["id"] = loans.index % 4000
    only = ["stability", "ranking", "segments"]
    local, there = (baseline.evaluate(t, only=only).to_dict() for t in (loans, frame(loans)))

    assert differences(local, there, "notes") == []
    assert "migration between grades were not computed" in there["notes"][-1]
    assert max(jobs) < 8 * 4000  # less than a hash for each account
    with pytest.raises(InputError, match="follow single accounts"):
        baseline.evaluate(frame(loans[:20]), only=["migration"])


def test_a_baseline_needs_no_ids_and_gives_up_no_loans(frame):
    launch = books.launch(500).drop(columns="id")
    baseline = monitor.Baseline.fit(books.model(), frame(launch))
    assert baseline.launch.size.rows == 500
    with pytest.raises(InputError, match="stay in the cluster"):
        baseline.launch.loans.map(lambda batch: batch.table)


def test_outcomes_are_overdue_by_the_latest_day_of_any_part(frame):
    spec = books.model(outcome=DATED)
    launch = books.loans(40, "2022-01").assign(bad=0, bad_on="", seen="2022-02-01")
    launch.loc[0, "seen"] = "2023-01-01"
    fitted = [monitor.Baseline.fit(spec, table).launch for table in (launch, frame(launch))]
    assert [each.outcomes for each in fitted] == ["incomplete", "incomplete"]
