import os
import re
import sqlite3
from contextlib import closing
from datetime import date
from itertools import chain
from urllib.parse import urlsplit

import pandas as pd
import psycopg
import pytest
from sqlalchemy import create_engine

from monitor.errors import InputError
from monitor.jobs import pulling
from tests import books
from tests.service import OWNER, Service, free_port, insert, text_of

pytest_plugins = ["tests.service"]
pytestmark = pytest.mark.usefixtures("cheap_reports")

FILES = {"loans": {"files": "drop/*.csv"}}
WINDOW = {"column": "bad", "window_months": 3}


def query(text="select * from loans where updated >= :since", **more):
    return {"url_env": "WAREHOUSE", "query": text, "updated_column": "updated", **more}


def pull(service, moment=None, **options):
    service.on(moment) if moment else None
    return pulling.pull(service.database, service.name, now=service.now, **options)


def tally(pulled):
    (loaded,) = pulled.loaded
    return loaded.contents.receipt.rows, loaded.contents.loans.new, loaded.contents.loans.corrected


@pytest.fixture
def sqlite(tmp_path, monkeypatch):
    monkeypatch.setenv("WAREHOUSE", f"sqlite:///{tmp_path}/warehouse.db")
    return tmp_path / "warehouse.db"


@pytest.fixture(params=["sqlite", "postgresql"])
def warehouse(request, sqlite, monkeypatch):
    """An engine that may write to what WAREHOUSE names."""
    if request.param == "postgresql":
        monkeypatch.setenv("WAREHOUSE", request.getfixturevalue("stock_database_url"))
    engine = create_engine(os.environ["WAREHOUSE"])
    yield engine
    engine.dispose()


def add(warehouse, loans, updated):
    typed = loans.assign(updated=pd.Timestamp(updated), date=pd.to_datetime(loans["date"]).dt.date)
    typed.to_sql("loans", warehouse, if_exists="append", index=False)


def test_a_query_is_read_from_its_watermark_less_the_overlap(database, warehouse, tmp_path):
    service = Service(database, tmp_path, source={"loans": query()})
    add(warehouse, books.loans(50, "2024-05"), "2024-05-15 09:00")
    add(warehouse, books.loans(30, "2024-06"), "2024-06-15 09:00")
    assert tally(pull(service, "2024-06-16")) == (80, 80, 0)

    late = books.loans(5, "2024-04")
    add(warehouse, late[:3], "2024-06-08 00:00")  # on the overlap's first day
    add(warehouse, late[3:], "2024-06-07 23:59")
    with warehouse.begin() as connection:
        connection.exec_driver_sql(
            "update loans set pd = 0.5, updated = '2024-06-17 08:00:00' where id = '2024-05-0'"
        )
    assert tally(pull(service, "2024-06-18")) == (34, 3, 1)
    assert tally(pull(service, full=True)) == (85, 2, 0)
    assert service.sql("select pd from loans_loans where id = '2024-05-0'") == [(0.5,)]


def test_a_query_cannot_write(database, warehouse, tmp_path):
    add(warehouse, books.loans(5), "2024-06-15")
    deleting = "delete from loans returning *"
    if warehouse.name == "postgresql":
        with warehouse.begin() as connection:
            connection.exec_driver_sql(
                f"create function wipe() returns setof loans language sql as '{deleting}'"
            )
        deleting = "select * from wipe()"
    service = Service(database, tmp_path, source={"loans": query(deleting)})
    (problem,) = pull(service, "2024-07-01").problems
    assert "readonly" in str(problem.error).replace("-", "")
    assert len(pd.read_sql("select * from loans", warehouse)) == 5


def test_a_date_in_the_future_does_not_move_the_watermark_past_today(database, sqlite, tmp_path):
    service = Service(database, tmp_path, source={"loans": query()})
    insert(sqlite, "loans", books.loans(5, "2024-05").assign(updated="2099-01-01"))
    pull(service, "2024-06-01")
    insert(sqlite, "loans", books.loans(7).assign(updated="2024-06-15"))
    assert tally(pull(service, "2024-06-16"))[1] == 7


def test_a_full_pull_brings_back_a_withdrawn_load(database, sqlite, tmp_path):
    service = Service(database, tmp_path, source={"loans": query()}, outcome=WINDOW)
    insert(sqlite, "loans", books.loans(200, "2024-02").assign(updated="2024-02-15"))
    insert(sqlite, "loans", books.loans(9, "2024-05").assign(updated="2024-05-15"))
    first = pull(service, "2024-06-01").loaded[0].number
    pull(service, "2024-06-02")
    service.void(first)
    assert service.count("loans_loans") == 9
    pull(service, "2024-06-03", full=True)
    assert service.count("loans_loans") == 209
    assert service.run("2024-05")["performance"]["loans"] == 200


def test_only_changed_statuses_are_stored_again(database, sqlite, tmp_path):
    source = {"loans": query("select * from loans")}
    service = Service(database, tmp_path, source=source, outcome=WINDOW)
    insert(sqlite, "loans", books.loans(20).assign(bad=0, updated="2024-06-15"))
    stored = []
    for day, bad in (
        ("06-16", 0),
        ("06-17", 0),
        ("06-18", 1),
        ("09-14", 0),
        ("09-15", 0),
        ("09-16", 0),
    ):
        with closing(sqlite3.connect(sqlite)) as connection, connection:
            connection.execute("update loans set bad = ? where id = '2024-06-0'", [bad])
        stored.append(pull(service, f"2024-{day}").loaded[0].contents.outcomes.new)
    assert stored == [20, 0, 1, 1, 20, 0]


def test_a_querys_many_batches_share_one_search_of_their_own_months(
    database, sqlite, tmp_path, monkeypatch
):
    source = {"outcomes": {"url_env": "WAREHOUSE", "query": "select * from statuses"}}
    service = Service(database, tmp_path, kind="behaviour", source=source, outcome=WINDOW)
    may = books.loans(100).assign(date="2024-05-15", bad=0)
    june = may.assign(date="2024-06-15")
    service.on("2024-09-01").load(pd.concat([may, june]), as_of=date(2024, 8, 31))
    insert(sqlite, "statuses", june[["id", "date"]].assign(bad=[1] * 7 + [0] * 93))
    searches, execute = [], psycopg.Connection.execute

    def explained(connection, query, *values, **options):
        if "FROM sighted" in query:
            plan = execute(connection, f"EXPLAIN (ANALYZE) {query}", *values).fetchall()
            searches.append(
                re.findall(r"on (\w+_1) .*actual.* rows=(\d+)", "\n".join(chain(*plan)))
            )
        return execute(connection, query, *values, **options)

    monkeypatch.setattr(psycopg.Connection, "execute", explained)
    monkeypatch.setattr("monitor.jobs.pulling.warehouse._FETCHED_ROWS", 2)
    assert pull(service, "2024-09-02").loaded[0].contents.outcomes.new == 7
    assert list(map(dict, searches)) == [{"outcomes_1": "100", "loans_1": "100"}]


def test_outcomes_without_a_watermark_of_their_own_are_still_followed(database, sqlite, tmp_path):
    plain = {"url_env": "WAREHOUSE", "query": "select * from loans where date >= :since"}
    service = Service(database, tmp_path, source={"loans": plain}, outcome=WINDOW)
    for month, day in (("2024-02", "2024-03-01"), ("2024-04", "2024-05-01")):
        insert(sqlite, "loans", books.loans(200, month).assign(bad=0))
        pull(service, day)
    with closing(sqlite3.connect(sqlite)) as connection, connection:
        connection.execute("update loans set bad = 1 where id like '2024-02-_'")
    pull(service, "2024-06-01")
    performance = service.run("2024-05")["performance"]
    assert (performance["loans"], performance["bads"]) == (200, 10)


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://wh_user:s3cr3t@127.0.0.1:{port}/x",
        "postgresql://wh_user:pa@s3cr3t@127.0.0.1:{port}/x",
        "postgresql://127.0.0.1:{port}/x?user=wh_user&password=s3cr3t&sslmode=s3cr3t",
        "nosuch://wh_user:s3cr3t@127.0.0.1:{port}/x",
        "wh_user:s3cr3t",
    ],
)
def test_credentials_reach_no_record_log_or_email(database, tmp_path, monkeypatch, caplog, url):
    monkeypatch.setenv("WAREHOUSE", url.format(port=free_port()))
    service = Service(database, tmp_path, launch=books.launch(300), source={"loans": query()})
    for minute in range(3):
        assert service.tick(f"2024-01-02T06:0{minute}").failed
    assert service.kinds == ["failing"]
    seen = str([service.sql(f"select * from {t}") for t in ("attempts", "mail", "events")])
    assert "WAREHOUSE" in seen
    assert "s3cr3t" not in seen + caplog.text


def test_a_wrong_password_is_said_without_the_login(
    database, stock_database_url, tmp_path, monkeypatch
):
    password = urlsplit(stock_database_url).password
    monkeypatch.setenv("WAREHOUSE", stock_database_url.replace(password, "wr0ng"))
    service = Service(database, tmp_path, source={"loans": query()})
    said = str(pull(service).problems[0].error)
    assert "password authentication failed" in said
    assert "analyst" not in said and "wr0ng" not in said


def test_a_url_in_the_model_file_is_refused_without_being_repeated():
    with pytest.raises(InputError, match="name of an environment variable") as refusal:
        books.model(source={"loans": query(url_env="postgresql://a:s3cr3t@h/d")})
    assert "s3cr3t" not in str(refusal.value)


def test_a_file_is_read_once_and_as_of_its_modification(database, tmp_path):
    service = Service(database, tmp_path, source=FILES, outcome=WINDOW)
    service.drop("drop/b.csv", books.loans(20), "2024-07-01")
    service.drop("drop/a.csv", books.loans(1).assign(pd=0.5), "2024-07-02")
    service.drop("drop/.partial.csv", "x", "2024-07-02")
    service.drop("drop/fresh.csv", books.loans(5, "2024-05"), "2024-07-03T05:59:30")
    service.drop("drop/just-now.csv", books.loans(5, "2024-04"))
    pulled = pull(service, "2024-07-03T06:00")
    assert [each.contents.receipt.name for each in pulled.loaded] == ["drop/b.csv", "drop/a.csv"]
    assert pulled.unsettled == ["drop/fresh.csv", "drop/just-now.csv"]
    assert service.sql("select pd from loans_loans where id = '2024-06-0'") == [(0.5,)]
    assert str(service.sql("select min(as_of) from outcomes_1")[0][0]) == "2024-07-01"
    assert tally(pull(service, "2024-07-03T06:01")) == (5, 5, 0)
    assert not pull(service).loaded
    service.drop("drop/b.csv", books.loans(20)[1:].replace("2024-06-1", "new"), "2024-07-04")
    assert tally(pull(service, "2024-07-05")) == (19, 1, 0)


def test_a_bad_file_blocks_no_other_but_holds_the_month(database, tmp_path, inbox, caplog):
    service = Service(database, tmp_path, source=FILES)
    loans = books.loans(400)
    service.drop("drop/1.csv", loans[:200].assign(dti="Jane Doe"), "2024-07-01")
    service.drop("drop/2.csv", loans[200:], "2024-07-02")
    for day in (5, 6):
        assert service.tick(f"2024-07-0{day}T06:00").failed
    assert service.count("loans_loans") == 200
    assert not service.versions
    (alert,) = inbox.to(OWNER)
    assert "drop/1.csv" in text_of(alert)
    assert "Jane Doe" not in text_of(alert) + caplog.text
    assert "line 2, column 'dti'" in service.standing.failing[0].last.detail

    service.drop("drop/1.csv", loans[:200], "2024-07-06T06:59:50")
    assert not service.tick("2024-07-06T07:00").failed
    assert not service.versions
    service.tick("2024-07-06T07:01")
    assert service.result("2024-06")["stability"]["loans"] == 400
    assert not service.standing.failing


def test_a_pull_in_the_past_takes_bad_dates_up_to_the_real_day(database, tmp_path):
    service = Service(
        database,
        tmp_path,
        books.launch(300).assign(went_bad=None),
        source=FILES,
        outcome=WINDOW | {"bad_date": "went_bad"},
    )
    for name, day in (("known", "2025-01-01"), ("typo", "2125-01-01")):
        service.drop(f"drop/{name}.csv", books.loans(5).assign(bad=1, went_bad=day), "2024-07-01")
    (problem,) = pull(service, "2024-07-05").problems
    assert "typo.csv" in problem.summary and "in the future" in str(problem.error)


def test_a_missing_folder_is_not_taken_for_an_empty_one(database, tmp_path):
    (problem,) = pull(Service(database, tmp_path, source=FILES)).problems
    assert "is not a folder" in str(problem.error)


def test_an_unchanged_status_is_stored_again_when_an_early_window_closes(
    database, sqlite, tmp_path
):
    outcome = {"column": "status", "window_months": 12, "bad": ["Bad"], "good": ["Current", "Late"]}
    text = books.model_text(source={"loans": query()}, outcome=outcome) + (
        '[[outcome.early]]\nname = "Late at 2"\nwindow_months = 2\nalso_bad = ["Late"]\n'
    )
    service = Service(database, tmp_path, text=text)
    insert(
        sqlite, "loans", books.loans(20, "2024-02").assign(status="Current", updated="2024-02-15")
    )
    insert(sqlite, "loans", books.loans(1, "2024-03").assign(status="", updated="2024-03-30"))
    pulls = [pull(service, f"2024-{day}") for day in ("04-01", "04-20", "05-01", "06-01")]
    assert [each.loaded[0].contents.outcomes.new for each in pulls] == [20, 0, 20, 0]
