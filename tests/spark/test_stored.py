"""A model whose source is a Spark table: run, scheduled, versioned and replayed."""

from datetime import date

import pytest

from monitor.errors import InputError
from monitor.jobs.proof.replay import replay
from monitor.jobs.schedule.agenda import Agenda
from monitor.report import html
from monitor.store import runs
from tests import books
from tests.service import Service
from tests.spark.compare import differences

pytest_plugins = ["tests.service"]
pytestmark = [pytest.mark.spark, pytest.mark.usefixtures("cheap_reports")]

SMALL = {"features": {"numeric": ["fico"], "categorical": []}}


def loans(month):
    return books.loans(400, month).assign(date=date.fromisoformat(f"{month}-15"))


def test_a_month_gets_a_version_only_when_its_rows_change(spark, database, tmp_path, cli):
    def save(table, mode="overwrite"):
        spark.createDataFrame(table).write.saveAsTable("scored", mode=mode)

    service = Service(database, tmp_path, source={"loans": {"spark_table": "scored"}}, **SMALL)
    june = loans("2024-06")
    save(june)
    assert service.tick("2024-07-05T06:00").failed == []
    assert service.versions == [("2024-06", 1)]
    assert "report" in service.kinds
    assert not service._read(lambda session, model: Agenda(session, model).has_work(False))

    stored = service.result("2024-06")
    local = books.evaluate(service.spec, books.launch(1500), june)
    assert differences(local["performance"], stored["performance"]) == []
    assert differences(local["stability"], stored["stability"]) == []
    assert stored["record"]["spark"]["loans"] == "SELECT * FROM scored"
    assert stored["record"]["loans_digest"].startswith("400:")
    shown = service._read(lambda s, model: runs.evaluation(s, runs.get(s, model, "2024-06")))
    assert "SELECT * FROM scored" in html.document(shown)

    save(loans("2024-07"), "append")
    assert "no version was added" in cli("run", "loans", "--month", "2024-06").err
    assert service.on("2024-08-01").call(replay, "2024-06").outcome == "same"

    june.loc[0, "fico"] += 1
    save(june)
    assert "no longer match the fingerprint" in cli("replay", "loans", status=1).out
    assert service.tick("2024-08-02T06:00").failed == []
    assert service.versions == [("2024-06", 1), ("2024-06", 2)]
    assert (
        "The loans of 2024-06 changed in Spark." in service.result("2024-06")["record"]["changes"]
    )

    save(loans("2024-07"))  # June has been purged there
    assert service.tick("2024-08-03T06:00").failed == []
    assert service.versions == [("2024-06", 1), ("2024-06", 2)]


def test_a_source_runs_no_command_and_its_fault_is_kept_out_of_the_summary(
    spark, database, tmp_path
):
    spark.sql("CREATE TABLE precious (id int) USING parquet")
    service = Service(database, tmp_path, source={"loans": {"spark_query": "DROP TABLE precious"}})
    assert service.tick("2024-07-05T06:00").failed == ["loans"]
    (failure,) = service.standing.failing
    assert failure.last.summary == "The Spark source could not be read."
    assert "Spark cannot read the source" in failure.last.detail
    assert spark.catalog.tableExists("precious")
    with pytest.raises(InputError, match="would never be used"):
        service.load(loans("2024-06"))


def test_loans_and_outcomes_come_from_the_same_place():
    with pytest.raises(InputError, match="both loans and outcomes from Spark, or neither"):
        books.model(source={"loans": {"spark_table": "a"}, "outcomes": {"files": "*.csv"}})
