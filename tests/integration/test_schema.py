import subprocess

import psycopg
import pytest
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from monitor import InputError, MonitorError, resources
from monitor.store import schema, tables
from monitor.store.database import connect
from tests import books
from tests.product import COMMAND, Lender


def test_the_migrations_match_the_tables(any_database):
    with any_database.session() as session:
        context = MigrationContext.configure(session.connection)
        assert compare_metadata(context, tables.metadata) == []


def test_file_names_give_alembics_own_order():
    config = Config()
    config.set_main_option("script_location", str(resources.folder("migrations")))
    scripts = ScriptDirectory.from_config(config).walk_revisions()
    assert [script.revision for script in scripts][::-1] == schema.revisions()


def test_a_newer_database_is_refused(any_database):
    with any_database.session() as session:
        session.driver.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(MonitorError, match="newer than this code"), connect(any_database.uri):
        pass


def test_two_processes_may_create_the_tables_at_once(database_url, monkeypatch):
    monkeypatch.setenv("MONITOR_DATABASE_URL", database_url)
    started = [subprocess.Popen([*COMMAND, "model", "list"]) for _ in range(2)]
    assert [process.wait() for process in started] == [0, 0]


def test_the_database_refuses_to_change_history(any_database):
    lender = Lender(any_database)
    lender.load(books.loans(200))
    history = [table.name for table in tables.metadata.sorted_tables if table.info.get("history")]
    for name in [*history, "events", "loans_1", "outcomes_1"]:
        column = "hash" if name[-1] == "1" else "created_by"
        for change in ("UPDATE {0} SET {1} = {1}", "DELETE FROM {0}", "TRUNCATE {0} CASCADE"):
            with pytest.raises(psycopg.errors.RaiseException, match="append-only"):
                lender.sql(change.format(name, column))
    with pytest.raises(psycopg.errors.RaiseException, match="append-only"):
        lender.sql("DELETE FROM loans_loans")


def test_sqlalchemys_spelling_of_a_url_works(stock_database_url):
    with connect(stock_database_url.replace("postgresql:", "postgresql+psycopg:")) as database:
        lender = Lender(database)
        lender.load(books.loans(200))
        assert lender.run()["stability"]["loans"] == 200


@pytest.mark.parametrize(
    "url",
    [
        "sqlite:///hunter2.db",
        "postgresql://me:hunter2%zz@127.0.0.1/db",
        "postgresql://me:x@hunter2@127.0.0.1/db",
        "postgresql://me:hunter2/x@127.0.0.1/db",
    ],
)
def test_a_malformed_url_is_refused_without_its_password(url):
    with pytest.raises(InputError, match="MONITOR_DATABASE_URL") as refusal, connect(url):
        pass
    assert "hunter2" not in str(refusal.value)


def test_a_server_that_is_down_is_a_plain_failure(tmp_path):
    url = f"postgresql://me:hunter2@/db?host={tmp_path}"
    with pytest.raises(MonitorError, match="The database failed") as failure, connect(url):
        pass
    assert "hunter2" not in str(failure.value)
