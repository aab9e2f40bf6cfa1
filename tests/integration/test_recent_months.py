"""Which changes to the months before outcomes mature add a version, and which add none."""

import numpy as np
import pandas as pd
import pytest

import monitor
from monitor.jobs import baseline, registry
from monitor.jobs.proof.replay import replay
from tests import books
from tests.product import Lender
from tests.unit.kit.test_early import FLAG, OUTCOME, cohort, flagged, model

LAUNCH = flagged("2020-01", 40, bad_dates=["2020-03-01"] * 90)


@pytest.fixture
def lender(database):
    lender = Lender(database, False, features=None, outcome=OUTCOME)
    with database.session() as session:
        registry.update(session, model(FLAG), "a flag")
    lender.call(baseline.set_from_file, LAUNCH)
    lender.load(cohort("2024-06")[["id", "date", "pd"]])
    return lender


def statuses(table):
    return table[["id", "status", "bad_date", "seen"]]


def test_only_a_newly_observed_month_or_a_correction_adds_a_version(lender):
    def version(table, **options):
        lender.load(table, **options)
        return lender.run()["version"]

    assert version(cohort("2024-02", ["2024-03-20"], seen="2024-05-31")) == 1
    assert (
        version(statuses(cohort("2024-02", ["2024-03-20"], seen="2024-06-05")), outcomes=True) == 1
    )
    assert version(statuses(cohort("2024-02", ["2024-03-20"])[:30]), outcomes=True) == 1
    assert version(statuses(cohort("2024-02", ["2024-03-20"])), outcomes=True) == 2
    later = cohort("2024-02", ["2024-03-20", "2024-07-01"], seen="2024-07-31")
    assert version(statuses(later), outcomes=True) == 2
    assert version(cohort("2024-07", seen="2024-07-31")) == 2
    corrected = cohort("2024-02", ["2024-03-20", "2024-05-01"], seen="2024-07-31")
    assert version(statuses(corrected), outcomes=True) == 3
    (curve,) = lender.run()["early_warning"]["vintages"]["cohorts"]
    assert curve["bad_rates"] == [0, 0.01, 0.02, 0.02]
    assert [lender.call(replay, books.MONTH, n).outcome for n in (1, 2, 3)] == ["same"] * 3


def test_a_flag_may_come_later_and_restates_only_the_months_that_judge_it(lender):
    loans = flagged("2024-05", 100)[["id", "date", "pd", "fpd"]]
    lender.load(loans.drop(columns="fpd"))
    assert lender.run("2024-05")["version"] == 1
    assert books.check(lender.run(), "early_outcome", "FPD")["status"] == "insufficient"
    lender.load(loans)
    assert lender.run("2024-05")["version"] == 1
    result = lender.run()
    assert (result["version"], books.check(result, "early_outcome", "FPD")["status"]) == (2, "red")


def test_a_stored_run_has_the_figures_of_a_check(database):
    changes = {
        "kind": "behaviour",
        "segments": {"columns": ["term", "shop"], "groups": ["shop"]},
        "challenger": {"column": "score", "higher_is": "safer"},
        "decisions": {"cut_off": 0.2, "column": "shop", "booked": ["a", "b"], "declined": ["c"]},
    }
    launch, *months = (
        table.assign(id=table.index, shop=np.resize(list("abc"), len(table)))
        for table in (books.launch(600), books.loans(600, "2024-05"), books.loans(600))
    )
    lender = Lender(database, launch, **changes)
    lender.load(pd.concat(months))
    stored = lender.run()
    checked = monitor.Baseline.fit(lender.spec, launch).evaluate(pd.concat(months)).to_dict()
    for part in ("calibration_tests", "decisions", "migration", "segments", "groups", "challenger"):
        assert stored[part]
        assert stored[part] == checked[part]
    lender.load(months[0].assign(fico=700))
    assert lender.run()["version"] == 1
    lender.load(months[0].assign(pd=0.5))
    assert lender.run()["version"] == 2


def test_a_segments_breach_is_followed_until_it_clears(database):
    lender = Lender(database, books.launch(2000), outcome=None, segments={"columns": ["term"]})
    states = []
    for month, shift in (("2024-04", 1), ("2024-05", 0), ("2024-06", 0), ("2024-07", 0)):
        lender.load(books.loans(1000, month, shift=shift))
        breaches = lender.run(month)["breaches"]
        states.append([breach["state"] for breach in breaches if breach["subject"] == "term = 36"])
    assert states == [["new"], ["continuing"], ["cleared"], []]
