import random
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pandas as pd
import psycopg
import pytest

from monitor import InputError, months, rows
from monitor.jobs import stored_loans
from monitor.jobs.proof.replay import replay
from monitor.store import models
from monitor.store.ledger import Ledger
from monitor.store.matching import Incoming
from monitor.store.reader import Reader
from tests import books
from tests.product import COMMAND, Lender, saved

WINDOW = {"column": "status", "window_months": 12, "bad": ["Default"], "good": ["Current"]}


def stored(lender):
    tables = ("loans_1", "outcomes_1", "loads", "events")
    return [lender.sql(f"SELECT count(*) FROM {table}")[0][0] for table in tables]


def test_the_same_rows_again_change_nothing(any_database):
    lender, loans = Lender(any_database), books.loans(300)
    assert lender.load(loans).contents.loans.new == 300
    before = stored(lender)
    respelled = loans.assign(term=" " + loans.term + ".0").iloc[::-1, ::-1]
    for again in (loans, respelled):
        loaded = lender.load(again)
        assert (loaded.number, loaded.contents.loans.repeated) == (None, 300)
    assert stored(lender) == before


def test_a_correction_is_a_new_row_and_the_old_one_stays(any_database):
    lender, loans = Lender(any_database), books.loans(300)
    lender.load(loans)
    old = loans.pd[7]
    loans.loc[7, "pd"] = 0.9
    tally = lender.load(loans).contents.loans
    assert (tally.new, tally.corrected, tally.repeated) == (0, 1, 299)
    assert lender.sql("SELECT pd FROM loans_1 WHERE id = '2024-06-7' ORDER BY load") == [
        (old,),
        (0.9,),
    ]
    assert lender.sql("SELECT pd FROM loans_loans WHERE id = '2024-06-7'") == [(0.9,)]
    data = lender.run()["data"]
    assert (data["received"], data["used"]) == (600, 300)
    assert data["left_out"] == {"repeated": 299, "corrected": 1}


@pytest.mark.parametrize("outcomes_first", [False, True])
def test_outcomes_come_in_any_order_and_strays_are_counted(any_database, outcomes_first):
    lender, loans = Lender(any_database), books.loans(400)
    outcomes = pd.concat([loans[["id", "bad"]], pd.DataFrame({"id": ["x", "y"], "bad": 1})])
    if not outcomes_first:
        lender.load(loans.drop(columns="bad"))
    unmatched = lender.load(outcomes, outcomes=True).contents.unmatched
    assert unmatched == (402 if outcomes_first else 2)
    lender.load(loans.drop(columns="bad"))
    result = lender.run()
    assert (result["performance"]["loans"], result["performance"]["bads"]) == (400, loans.bad.sum())
    assert result["data"]["unmatched_outcomes"] == 2


def test_the_same_status_seen_later_is_news_and_an_older_export_is_not(database):
    lender = Lender(database, books.launch().assign(status="Current"), outcome=WINDOW)
    loans = books.loans(300, "2023-06").assign(status="Current")
    lender.load(loans, as_of=date(2023, 12, 1))
    assert lender.run()["performance"]["unknown"] == 300
    lender.load(loans, outcomes=True, as_of=date(2024, 7, 1))
    assert lender.run()["performance"]["unknown"] == 0
    for day in (date(2024, 1, 1), date(2024, 8, 1)):
        lender.load(loans, outcomes=True, as_of=day)
        assert lender.run()["version"] == 2


def test_withdrawing_a_load_keeps_what_a_later_one_delivered_again(any_database):
    lender, right = Lender(any_database), books.loans(300)
    wrong = pd.concat([right, books.loans(50, "2024-05").assign(date="2024-06-01")])
    mistake = lender.load(wrong).number
    lender.load(right)
    lender.void(mistake)
    result = lender.run()
    assert (result["stability"]["loans"], result["performance"]["loans"]) == (300, 300)
    assert result["data"]["left_out"] == {"repeated": 300, "withdrawn": 50}
    assert lender.sql("SELECT count(*) FROM loans_loans") == [(300,)]


def test_only_a_standing_delivery_can_be_withdrawn(database):
    lender = Lender(database)
    lender.void(lender.load(books.loans(50)).number)
    for number, problem in (
        (1, "not a load"),
        (2, "already"),
        (3, "not a load"),
        (9, "not a load"),
    ):
        with pytest.raises(InputError, match=problem):
            lender.void(number)


@pytest.mark.parametrize("kind", ["application", "behaviour"])
@pytest.mark.parametrize(("seed", "batch"), [(0, 1000), (1, 1000), (2, 2)])
def test_any_series_of_loads_and_withdrawals_leaves_the_newest_standing_rows(
    database, monkeypatch, kind, seed, batch
):
    """Held against a plain replay of the loads that were not withdrawn."""
    dice, lender = random.Random(seed), Lender(database, books.launch(300), kind=kind)
    standing, months = {}, ["2024-05", "2024-06"]
    monkeypatch.setattr(rows, "BATCH_ROWS", batch)

    def key(row):
        return (row["id"], row["date"]) if kind == "behaviour" else row["id"]

    for _step in range(14):
        if standing and dice.random() < 0.3:
            lender.void(number := dice.choice(list(standing)))
            del standing[number]
            continue
        delivered = [
            {
                "id": f"L{number}",
                "date": f"{dice.choice([months[number % 2]] * 3 + months)}-15",
                "pd": dice.choice([0.1, 0.1, 0.1, 0.2]),
                "bad": int(dice.random() < 0.2),
            }
            for number in dice.sample(range(12), 6)
        ]
        sides = dice.choice([("loans",), ("outcomes",), ("loans", "outcomes")])
        frame = pd.DataFrame(delivered).assign(fico=700, dti=10, term="36")
        frame = frame if "outcomes" in sides else frame.drop(columns="bad")
        if number := lender.load(frame, outcomes="loans" not in sides).number:
            standing[number] = sides, delivered
        loans, outcomes = (
            {key(row): row for sides, table in standing.values() if side in sides for row in table}
            for side in ("loans", "outcomes")
        )
        for month in months:
            now = [row for row in loans.values() if row["date"].startswith(month)]
            known = [(row["pd"], outcomes[key(row)]["bad"]) for row in now if key(row) in outcomes]
            result = lender.run(month)
            performance = result["performance"] or {"loans": 0, "bads": 0, "expected_bads": 0}
            assert result["stability"]["loans"] == len(now)
            assert [
                performance[name] for name in ("loans", "bads", "expected_bads")
            ] == pytest.approx(
                [len(known), sum(bad for _, bad in known), sum(pd for pd, _ in known)]
            )
        assert lender.sql("SELECT count(*) FROM loans_loans") == [(len(loans),)]


def test_batches_of_ids_in_no_order_share_one_search_of_the_history(database, monkeypatch):
    lender, loans = Lender(database), books.loans(2000).sample(frac=1, random_state=0)
    lender.load(loans[:1000])
    searches, stage = [], Incoming._stage
    monkeypatch.setattr(Incoming, "_stage", lambda self: searches.append(stage(self)))
    monkeypatch.setattr(rows, "BATCH_ROWS", 100)
    tally = lender.load(loans[700:]).contents.loans
    assert (tally.new, tally.repeated, tally.corrected) == (1000, 300, 0)
    assert len(searches) == 2  # one of the loans, and one of their outcomes
    assert lender.run()["performance"]["bads"] == loans.bad.sum()


@pytest.mark.parametrize("window", [0, 2])
def test_months_that_are_read_one_by_one_replay_a_run_that_read_them_together(
    database, monkeypatch, window
):
    lender = Lender(database, outcome={"window_months": window, "pool_months": 3})
    lender.load(books.book(months.between("2024-01", "2024-06"), 400), as_of=date(2024, 7, 1))
    together = lender.run()
    assert together["performance"]["loans"] == 1200
    monkeypatch.setattr(stored_loans, "GROUP_ROWS", 1)
    assert lender.call(replay, books.MONTH).is_same


def test_a_run_never_searches_the_loans_once_for_each_stray_outcome(database, monkeypatch):
    lender, loans = Lender(database, launch=False), books.loans(3000)
    lender.load(loans)
    lender.load(pd.DataFrame({"id": list("abcdefghij"), "bad": 1}), outcomes=True)
    lender.load(loans[:10].assign(pd=0.5))
    plans, execute = [], psycopg.Connection.execute

    def explained(connection, query, **options):
        if "loans_1" in query:
            plans.append(str(execute(connection, f"EXPLAIN {query}").fetchall()))
        return execute(connection, query, **options)

    for question, answer in [
        (Reader.unmatched_outcomes, 10),
        (lambda r: r.has_loans(books.MONTH), 1),
    ]:
        with database.session() as session, monkeypatch.context() as patch:
            model = models.get(session, lender.name)
            reader = Reader(session, model, Ledger.read(session, model))
            patch.setattr(psycopg.Connection, "execute", explained)
            assert question(reader) == answer
        assert "Anti Join" in plans[-1]
        assert "Nested Loop" not in plans[-1]


def test_a_fault_in_a_late_batch_stores_nothing(any_database, monkeypatch):
    lender, loans = Lender(any_database), books.loans(1000)
    before = stored(lender)
    monkeypatch.setattr(rows, "BATCH_ROWS", 128)
    with pytest.raises(InputError, match="percentage"):
        lender.load(loans.assign(pd=[*loans.pd[:-1], 4.5]))
    assert stored(lender) == before
    assert lender.load(loans).contents.loans.new == 1000
    assert lender.load(loans).number is None


def test_loads_at_the_same_time_store_each_row_once(any_database):
    lender, loans = Lender(any_database), books.loans(2000)
    with ThreadPoolExecutor(3) as pool:
        numbers = [loaded.number for loaded in pool.map(lender.load, [loans] * 3)]
    assert sorted(numbers, key=bool) == [None, None, 2]
    assert lender.sql("SELECT count(*) FROM loans_loans") == [(2000,)]


def test_a_load_killed_half_way_leaves_nothing_and_works_when_repeated(cli, database):
    lender = Lender(database)
    file, before = saved(books.loans(5000), "loans.csv"), stored(lender)
    waiting = "SELECT FROM pg_locks WHERE NOT granted AND relation = 'outcomes_1'::regclass"
    with database.session() as obstacle:
        # The load stores its loans, and then has to wait here to store their outcomes.
        obstacle.driver.execute("LOCK outcomes_1")
        with subprocess.Popen([*COMMAND, "load", "loans", file]) as process:
            while not lender.sql(waiting):
                assert process.poll() is None
                time.sleep(0.02)
            process.kill()
    assert stored(lender) == before
    assert "5,000 new" in cli("load", "loans", file).err
    assert lender.run()["performance"]["loans"] == 5000


def test_the_view_has_the_users_own_names_and_text(any_database):
    odd, long = "a\"b'; DROP TABLE runs; -- %s {x}", "收入" * 20
    features = {"numeric": [long, long + "2"], "categorical": [odd]}
    lender = Lender(any_database, launch=False, features=features)
    lender.load(books.table(**{odd: [" N/A\\ "], long: 1, long + "2": 2, "unnamed": "secret"}))
    quoted = odd.replace('"', '""')
    assert lender.sql(f'SELECT "{quoted}" FROM loans_loans') == [(" N/A\\ ",)]
    assert "secret" not in str(lender.sql("SELECT * FROM loans_1"))
