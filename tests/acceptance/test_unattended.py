"""Two years of real loans, fed month by month, with nobody at the keyboard."""

import json
import os
import sqlite3
from contextlib import closing
from itertools import pairwise

import pandas as pd
import pytest

from monitor import months
from monitor.store import runs
from tests import books
from tests.service import COMMITTEE, OWNER, Service, insert

pytest_plugins = ["tests.service"]
pytestmark = pytest.mark.usefixtures("cheap_reports")

SOURCES = f"""
[source.loans]
url_env = "WAREHOUSE"
query = "select * from loans where issue_d >= :since"

[source.outcomes]
url_env = "WAREHOUSE"
query = "select * from outcomes where updated_at >= :since"
updated_column = "updated_at"

[notify]
alerts = ["{OWNER}"]
reports = ["{COMMITTEE}"]
"""


@pytest.fixture
def warehouse(tmp_path, monkeypatch):
    monkeypatch.setenv("WAREHOUSE", f"sqlite:///{tmp_path}/warehouse.db")
    return tmp_path / "warehouse.db"


def known_by(outcomes, month):
    """As at the month's end: a loan is "Current", and not updated, until it goes bad."""
    issued = outcomes[outcomes["issue_d"].str[:7] <= month]
    bad_date = issued["bad_date"].where(issued["bad_date"].str[:7] <= month)
    return issued[["id"]].assign(
        loan_status=bad_date.notna().map({True: "Charged Off", False: "Current"}),
        bad_date=bad_date,
        updated_at=bad_date.fillna(issued["issue_d"]),
    )


def test_two_years_of_real_loans(database, shared, warehouse, inbox, tmp_path):
    folder = shared / "data" / "lc2007"
    expected = json.loads((folder / "expected.json").read_text())["months"]
    text = (folder / "model.toml").read_text() + 'good = ["Current"]\n' + SOURCES
    service = Service(database, tmp_path, folder / "launch.csv.gz", text, start="2020-01-01")
    loans = pd.read_csv(folder / "live.csv.gz", dtype=str, keep_default_na=False)
    outcomes = pd.read_csv(folder / "outcomes.csv.gz", dtype=str).merge(loans[["id", "issue_d"]])
    # The second year takes most of the time, so by default it stops at the first matured cohort.
    last, flips = ("2011-12", 5) if os.environ.get("SLOW_TESTS") else ("2011-01", 2)
    every = months.between("2010-01", last)
    for month in every:
        insert(warehouse, "loans", loans[loans["issue_d"].str[:7] == month])
        with closing(sqlite3.connect(warehouse)) as connection:
            known_by(outcomes, month).to_sql("outcomes", connection, if_exists="replace")
        assert not service.tick(f"{months.shift(month, 1)}-05T06:00").failed
        assert not service.tick().worked

    assert service.versions == [(month, 1) for month in every]
    reports = inbox.to(COMMITTEE)
    assert len(reports) == len(every)
    for month, message in zip(every, reports, strict=True):
        (attached,) = message.iter_attachments()
        with database.session() as session:
            stored = runs.report(session, runs.get(session, service.model, month))
        assert attached.get_filename() == f"lc2007-{month}-v1.pdf"
        assert attached.get_content() == stored
        result, figures = service.result(month), expected[month]
        assert result["stability"]["score"]["psi"] == pytest.approx(
            figures["stability"]["score_psi"]
        )
        if figures["performance"]:
            assert result["performance"]["auc"] == pytest.approx(figures["performance"]["auc"])

    def news(feature):
        said = [(m.month, t.news) for m in service.mail for t in m.breaches if t.subject == feature]
        return [each for each in said if each[1] != "open"]

    assert news("term") == [("2010-05", "opened")]
    lights = [books.check(service.result(m), "feature_psi", "purpose")["status"] for m in every]
    assert sum(before != after for before, after in pairwise(lights)) > flips
    assert news("purpose") == [("2010-04", "opened"), ("2010-10", "worsened")]
    assert sum("term" in subject for subject in inbox.subjects(OWNER)) == 1
    assert len(inbox.to(OWNER)) == service.kinds.count("breach")


def test_loans_that_stay_current_are_judged_on_time(database, warehouse, inbox, tmp_path):
    outcome = {"column": "status", "window_months": 3, "bad": ["Default"], "good": ["Current"]}
    text = books.model_text(outcome=outcome, terrain={"pairs": []}) + SOURCES.replace(
        "issue_d", "date"
    )

    def statuses(loans):
        return loans["bad"].map({0: "Current", 1: "Default"})

    launch = books.launch(1500)
    service = Service(database, tmp_path, launch.assign(status=statuses(launch)), text)
    bads = {}
    for month in months.between("2024-01", "2024-05"):
        loans = books.loans(500, month)
        bads[month] = loans["bad"].sum()
        insert(warehouse, "loans", loans)
        never_updated = loans[["id"]].assign(status=statuses(loans), updated_at=loans["date"])
        insert(warehouse, "outcomes", never_updated)
        if month == "2024-04":  # the run must not depend on being the month's first pull
            service.tick("2024-05-01T06:00")
        service.tick(f"{months.shift(month, 1)}-05T06:00")
        performance, cohort = service.result(month)["performance"], months.shift(month, -3)
        if cohort in bads:
            found = performance["loans"], performance["bads"], performance["unknown"]
            assert found == (500, bads[cohort], 0)
    assert {version for _month, version in service.versions} == {1}
    # Each loan once, and each good one once more when its window had closed.
    matured_goods = sum(500 - bads[month] for month in months.between("2024-01", "2024-02"))
    assert service.count("outcomes_1") == 1500 + 5 * 500 + matured_goods
