"""Fixtures that use the product on a real database: through its jobs, or as a command."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from monitor.cli import main
from monitor.jobs import baseline, loading, registry
from monitor.jobs.run import Runner
from monitor.store import models, runs
from monitor.store.database import connect
from tests import books

COMMAND = [sys.executable, "-m", "monitor"]


class Lender:
    """One model on a database. Each call is a transaction of its own."""

    def __init__(self, database, launch=None, **changes):
        self.database, self.spec = database, books.model(**changes)
        self.name = self.spec.name
        with database.session() as session:
            registry.add(session, self.spec)
        if launch is not False:
            self.call(baseline.set_from_file, books.launch(1500) if launch is None else launch)

    def call(self, job, *arguments, **options):
        with self.database.session() as session:
            return job(session, self.name, *arguments, **options)

    def load(self, table, **options):
        return self.call(loading.load, table, **options)

    def void(self, number):
        return self.call(loading.void, number, "a mistake")

    def update(self, **changes):
        with self.database.session() as session:
            return registry.update(session, books.model(**changes), "a new policy")

    def run(self, month=books.MONTH):
        """The JSON of the month's newest version, after a run."""
        with self.database.session() as session:
            return runs.result(session, Runner().run(session, self.name, month).run)

    @property
    def model(self):
        return self.call(models.get)

    def sql(self, query):
        with self.database.session() as session:
            cursor = session.driver.execute(query)
            return None if cursor.description is None else cursor.fetchall()


@pytest.fixture
def database(database_url):
    with connect(database_url) as opened:
        yield opened


@pytest.fixture
def any_database(any_database_url):
    """The embedded server, and then a stock PostgreSQL 15."""
    with connect(any_database_url) as opened:
        yield opened


@dataclass
class Done:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_constant=pytest.fail)


@pytest.fixture
def cli(database_url, monkeypatch, capsys, tmp_path):
    """Runs `monitor` in this process, in `tmp_path`, and holds it to an exit status."""
    monkeypatch.setenv("MONITOR_DATABASE_URL", database_url)
    monkeypatch.delenv("MONITOR_SMTP_URL", raising=False)
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["monitor", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        done = Done(stop.value.code or 0, *capsys.readouterr())
        assert done.status == status, done.err
        return done

    return run


def saved(table, name):
    """The table as a CSV file in the current folder."""
    table.to_csv(name, index=False)
    return Path(name)
