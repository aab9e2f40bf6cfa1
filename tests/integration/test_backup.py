import stat

import pytest
from psycopg import errors, sql

from monitor.errors import InputError
from monitor.store import backup, catalogue, schema
from monitor.store.database import connect
from tests import books
from tests.service import Service

pytest_plugins = ["tests.service"]
pytestmark = pytest.mark.usefixtures("cheap_reports")


def contents(database):
    with database.session() as session:
        query = sql.SQL('SELECT t::text COLLATE "C" FROM {} t ORDER BY 1')
        return {
            name: session.driver.execute(query.format(sql.Identifier(name))).fetchall()
            for name in [*catalogue.names(session), *catalogue.views(session)]
        }


def structure(database):
    with database.session() as session:
        return sorted((t.name, t.definition, sorted(t.finish)) for t in catalogue.tables(session))


def test_the_embedded_database_moves_to_a_stock_server(
    database, stock_database_url, tmp_path, monkeypatch
):
    monkeypatch.setattr("monitor.report.pdf.render", lambda evaluation: bytes(range(256)) * 999)
    odd = '5% "off" {x}'
    launch = books.launch(1500).assign(**{odd: "a"})
    service = Service(database, tmp_path, launch, columns={"keep": [odd]}).on("2024-07-05")
    loans = books.loans(300).assign(**{odd: "tab\t, back\\slash, \\N, 贷款"})
    service.load(loans)
    service.void(service.load(loans[:9].assign(pd=0.5)).number)
    service.load(loans[:5])
    service.tick()
    path = tmp_path / "all.zip"
    backup.write(database, path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    before = contents(database)
    assert before["reports"] and before["mail"] and len(before["loans_loans"]) == 300

    with connect(stock_database_url, upgrade=False) as server:
        backup.restore(server, path)
        assert contents(server) == before
        assert structure(server) == structure(database)
        service.database = server
        assert not service.tick().worked
        service.on("2024-08-05").load(books.loans(300, "2024-07").assign(**{odd: "b"}))
        assert not service.tick().failed
        assert service.versions == [("2024-06", 1), ("2024-07", 1)]
        with pytest.raises(errors.RaiseException, match="append-only"):
            service.sql("delete from loans_1")
        with pytest.raises(InputError, match="not empty"):
            backup.restore(server, path)


def test_a_damaged_backup_restores_nothing(database, stock_database_url, tmp_path):
    Service(database, tmp_path)
    path = tmp_path / "all.zip"
    backup.write(database, path)
    with pytest.raises(InputError, match="exists"):
        backup.write(database, path)
    whole = path.read_bytes()
    middle = len(whole) // 2
    with connect(stock_database_url, upgrade=False) as server:
        for damaged in (whole[:middle], whole[:middle] + bytes(8) + whole[middle + 8 :]):
            path.write_bytes(damaged)
            with pytest.raises(InputError, match="damaged"):
                backup.restore(server, path)
        assert contents(server) == {}


def test_a_backup_of_an_older_version_is_upgraded(database_url, stock_database_url, tmp_path):
    with connect(database_url, upgrade=False) as old:
        with old.session() as session:
            schema.upgrade(session.connection, "0001")
        assert backup.write(old, tmp_path / "old.zip").revision == "0001"
    with connect(stock_database_url, upgrade=False) as server:
        backup.restore(server, tmp_path / "old.zip")
        with server.session() as session:
            assert schema.revision(session.connection) == schema.revisions()[-1]
