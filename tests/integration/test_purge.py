from datetime import date

import psycopg
import pytest

from monitor import InputError, MonitorError, months
from monitor.jobs import baseline, registry
from monitor.jobs.proof.purge import purge
from monitor.jobs.proof.replay import replay
from monitor.jobs.proof.verify import verify
from monitor.store import erasure, models, row_tables
from monitor.store.ledger import Ledger
from tests import books
from tests.product import Lender
from tests.service import Service, cheap_reports  # noqa: F401

pytestmark = pytest.mark.usefixtures("cheap_reports")

YEAR, SEEN = months.between("2024-01", "2024-07"), date(2024, 8, 1)
WINDOW = {"window_months": 1, "pool_months": 2}
SMALL = {"features": {"numeric": ["fico"], "categorical": []}}


def stored_months(lender, side):
    query = f"SELECT to_char(month, 'YYYY-MM'), count(*) FROM {side}_1 WHERE load > 1 GROUP BY 1"
    return dict(lender.sql(query))


def test_a_purge_erases_old_months_and_nothing_is_restated(database, tmp_path):
    service = Service(database, tmp_path, outcome=WINDOW, **SMALL).on("2024-08-05")
    loans = books.book(YEAR, 100)
    service.load(loans[:10], outcomes=True, as_of=SEEN)  # before their loans: under no month
    service.load(loans, as_of=SEEN)
    service.tick()
    versions = service.versions
    planned = service.call(purge, "2024-08", None, act=False)
    assert service.count("loans_1") == 2200
    assert service.call(purge, "2024-08", "Retention", act=True) == planned
    assert (planned.months, list(planned.spared)) == (YEAR[:5], YEAR[5:])
    for side in ("loans", "outcomes"):
        assert stored_months(service, side) == dict.fromkeys(YEAR[5:], 100)
        with pytest.raises(psycopg.errors.RaiseException, match="append-only"):
            service.sql(f"DELETE FROM {side}_1")
    assert verify(database).faults == []
    assert service.call(replay, "2024-07").purged == ["2024-05"]
    with pytest.raises(InputError, match="purged"):
        service.call(baseline.set_from_months, "2024-05", "2024-06", reason="New")

    assert service.load(loans.assign(pd=loans.pd / 2), as_of=SEEN).contents.loans.purged == 500
    service.update(outcome=WINDOW, title="Another", **SMALL)
    service.tick()
    for month in YEAR:
        service.run(month)
    assert service.versions == versions
    assert service.sql("SELECT count(*) FROM loans_loans WHERE date < '2024-06-01'") == [(0,)]
    service.on("2024-09-05").load(books.loans(100, "2024-08"), as_of=SEEN.replace(month=9))
    service.tick()
    assert service.result("2024-08")["performance"]["cohorts"] == YEAR[5:]
    assert service.call(replay, "2024-08").outcome == "same"
    assert verify(database).faults == []


@pytest.mark.parametrize("kind", ["application", "behaviour"])
def test_a_purge_never_searches_the_tables_once_for_each_row(database, kind):
    lender = Lender(database, kind=kind, **SMALL)
    lender.load(books.book(YEAR[:2], 100))
    with database.session() as session:
        model = models.get(session, lender.name)
        session.driver.execute(row_tables.JOIN_BY_HASH)
        for query in erasure._doomed(model, Ledger.read(session, model), YEAR[:1]).values():
            plan = str(session.driver.execute(f"EXPLAIN {query}").fetchall())
            assert "Anti Join" in plan
            assert "SubPlan" not in plan
            assert "Nested Loop" not in plan


def test_a_purge_spares_baselines_months_not_run_and_loans_that_moved(database, cli):
    lender = Lender(database, launch=False, **SMALL)
    lender.load(loans := books.book(YEAR[:4], 300))
    lender.call(baseline.set_from_months, "2024-01", "2024-01")
    for first, day in ((0, "2024-02-01"), (300, "2024-04-01"), (900, "2024-02-01")):
        lender.load(loans[first : first + 2].drop(columns="bad").assign(date=day))
    for month in ("2024-01", "2024-02", "2024-04"):
        lender.run(month)
    assert "would erase" in cli("purge", "--before", "2024-04").out
    cli("purge", "--before", "2024-04", "--yes", status=2)
    said = cli("purge", "--before", "2024-04", "--reason", "Retention", "--yes").out
    assert "erased 298 rows of loans and 298 of outcomes, of 2024-02." in said
    assert "2024-01 stays: a baseline" in said
    assert "2024-03 stays: it has not been run" in said
    assert "were purged" in cli("replay", "loans", "--month", "2024-02", status=1).out
    for month in ("2024-01", "2024-04"):
        assert "exactly the same" in cli("replay", "loans", "--month", month).out
    assert [r["version"] for r in cli("run", "loans", "--all", "--json").json] == [1] * 4
    assert "erased the rows of 2024-02" in cli("model", "show", "loans").out
    cli("verify")
    cli("purge", "--before", "2024-05", "--reason", "Retention", "--yes")
    assert lender.sql("SELECT count(*) FROM loans_1 WHERE id NOT LIKE '2024-01%'") == [(0,)]
    cli("verify")


def test_a_retired_model_keeps_only_its_open_windows(database, tmp_path):
    service = Service(database, tmp_path, outcome={"window_months": 3}, **SMALL).on("2024-05-05")
    service.load(books.book(YEAR[:2], 50), as_of=date(2024, 5, 1))
    service.call(registry.retire, None, "2024-02")
    service.tick()
    done = service.call(purge, "2024-05", "Retention", act=True)
    assert (done.months, done.spared) == (["2024-01"], {"2024-02": "its outcome window is open"})


def test_a_purge_does_not_cover_up_tampering(database):
    lender = Lender(database, **SMALL)
    lender.load(books.loans(100))
    lender.run()
    lender.sql("SET LOCAL session_replication_role = replica; UPDATE loans_1 SET pd = 0.5")
    with pytest.raises(MonitorError, match="Nothing was purged"):
        lender.call(purge, "2024-07", "Retention", act=True)
