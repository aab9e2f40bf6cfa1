"""The test databases are what other tests take them for."""

import adbc_driver_postgresql.dbapi as adbc
import psycopg


def test_both_drivers_reach_the_same_empty_database(any_database_url):
    with psycopg.connect(any_database_url) as connection:
        connection.execute("CREATE TABLE towns AS SELECT 'Zürich' AS name")
    with adbc.connect(any_database_url) as connection, connection.cursor() as cursor:
        cursor.execute("SELECT name FROM towns")
        assert cursor.fetchall() == [("Zürich",)]


def test_the_stock_server_gives_no_special_rights_and_is_not_on_utc(stock_database_url):
    with psycopg.connect(stock_database_url) as connection:
        assert connection.info.server_version // 10_000 == 15
        assert connection.info.parameter_status("is_superuser") == "off"
        assert connection.info.parameter_status("TimeZone") != "UTC"
        assert connection.pgconn.used_password
