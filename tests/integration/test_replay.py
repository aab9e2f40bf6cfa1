from datetime import date

from monitor.jobs import baseline
from monitor.jobs.proof.replay import replay
from monitor.jobs.proof.verify import verify
from monitor.store import runs
from tests import books
from tests.product import Lender


def test_every_version_replays_exactly_after_every_kind_of_change(any_database):
    lender = Lender(any_database, outcome={"window_months": 1, "pool_months": 2})
    chosen, seen = ["2024-04", "2024-05", "2024-06"], date(2024, 9, 1)
    loans = books.book(chosen, 300, shift=0.5)
    flipped = loans[:40].assign(bad=1 - loans.bad)
    for change in (
        lambda: lender.load(loans, as_of=seen),
        lambda: lender.load(flipped, outcomes=True, as_of=seen),
        lambda: lender.load(loans[:9].drop(columns="bad").assign(date="2024-06-02")),
        lambda: lender.void(3),
        lambda: lender.update(columns={"keep": ["amount"]}, features={"numeric": ["fico"]}),
        lambda: lender.call(baseline.set_from_months, "2024-04", "2024-04", reason="new policy"),
    ):
        change()
        for month in chosen[1:]:
            lender.run(month)
    with any_database.session() as session:
        stored = runs.every(session, lender.model)
    assert len(stored) == 12
    assert {lender.call(replay, run.month, run.version).outcome for run in stored} == {"same"}
    assert verify(any_database).faults == []


def test_a_replay_shows_what_newer_code_or_other_rows_change(database, cli, monkeypatch):
    lender = Lender(database, outcome=None)
    lender.load(books.loans(300))
    lender.run()
    assert cli("replay", "loans", "--month", books.MONTH, "--json").json["outcome"] == "same"
    monkeypatch.setattr("monitor.analysis.lights.overall", lambda *_, **__: "red")
    (found,) = cli("replay", "loans", "--json", status=1).json["mismatches"]
    assert (found["path"], found["replayed"]) == ("status", "red")
    lender.sql("SET LOCAL session_replication_role = replica; DELETE FROM loans_1 WHERE row = 0")
    assert "not those that the run used" in cli("replay", "loans", status=1).out
