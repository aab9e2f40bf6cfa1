"""Fixtures that give a test an empty database on a real PostgreSQL."""

import itertools
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote, urlsplit

import psycopg
import pytest

from monitor.store import embedded

STOCK_FOLDERS = [
    "/usr/lib/postgresql/15/bin",
    "/usr/pgsql-15/bin",
    "/opt/homebrew/opt/postgresql@15/bin",
    "/usr/local/opt/postgresql@15/bin",
]
STOCK_PASSWORD = "p@ss:w/rd %41?#&+="
_numbers = itertools.count()


def unavailable(reason):
    """Skip a test that this machine cannot run, or fail it where every test must run."""
    (pytest.fail if os.environ.get("REQUIRE_ALL_TESTS") else pytest.skip)(reason)


def execute(url, *statements):
    with psycopg.connect(url, autocommit=True) as connection:
        for statement in statements:
            connection.execute(statement)


@contextmanager
def new_database(admin_url, user_url, owner):
    name = f"test_{next(_numbers)}"
    execute(admin_url, f"CREATE DATABASE {name} OWNER {owner} STRATEGY file_copy")
    yield urlsplit(user_url)._replace(path=f"/{name}").geturl()
    execute(admin_url, f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(scope="session")
def embedded_server(tmp_path_factory):
    """The URI of an embedded server. Each xdist worker has its own."""
    home = tmp_path_factory.mktemp("embedded")
    with embedded.running(home) as url:
        execute(url, "ALTER SYSTEM SET fsync = off", "SELECT pg_reload_conf()")
        yield url
    shutil.rmtree(home)


@pytest.fixture(scope="session")
def stock_server():
    """The URIs of a superuser and of an ordinary role on a PostgreSQL 15 set up as real ones are.

    It has a password, TCP, a collation other than C and a time zone other than UTC.
    """
    chosen = os.environ.get("STOCK_POSTGRES_BIN")
    folders = [Path(name) for name in ([chosen] if chosen else STOCK_FOLDERS)]
    programs = next((folder for folder in folders if (folder / "initdb").exists()), None)
    if programs is None:
        unavailable("no PostgreSQL 15: install it, or name its bin folder in STOCK_POSTGRES_BIN")
    with tempfile.TemporaryDirectory(prefix="monitor-stock-", dir="/tmp") as folder:
        account = {}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
            account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}

        def run(program, *options):
            command = [programs / program, "-D", "data", *options]
            environment = {"PATH": os.defpath, "LC_ALL": "C"}
            subprocess.run(command, cwd=folder, env=environment, check=True, **account)

        run(
            "initdb",
            *["--username=admin", "--auth-local=trust", "--auth-host=scram-sha-256"],
            *["--encoding=UTF8", "--no-sync", *_english_locale(programs)],
        )
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        settings = f"-h 127.0.0.1 -p {port} -k {folder} -c fsync=off -c timezone=America/St_Johns"
        run("pg_ctl", "start", "--log=log", "-o", settings)
        try:
            admin = f"postgresql://admin@/postgres?host={folder}&port={port}"
            execute(admin, f"CREATE ROLE analyst LOGIN PASSWORD '{STOCK_PASSWORD}'")
            yield admin, f"postgresql://analyst:{quote(STOCK_PASSWORD, safe='')}@127.0.0.1:{port}/"
        finally:
            run("pg_ctl", "stop", "--mode=fast")


def _english_locale(programs):
    installed = subprocess.run(["locale", "-a"], capture_output=True).stdout.split()
    for name in ("en_US.utf8", "en_US.UTF-8"):
        if name.encode() in installed:
            return [f"--locale={name}"]
    if b"libicu" in (programs / "postgres").read_bytes():
        return ["--locale=C.UTF-8", "--locale-provider=icu", "--icu-locale=en-US"]
    return []


@pytest.fixture
def database_url(embedded_server):
    """The libpq URI of a new, empty database on the embedded server."""
    with new_database(embedded_server, embedded_server, owner="monitor") as url:
        yield url


@pytest.fixture
def stock_database_url(stock_server):
    """The same on a stock PostgreSQL 15, as a role that owns the database and nothing more."""
    with new_database(*stock_server, owner="analyst") as url:
        yield url


@pytest.fixture(params=["database_url", "stock_database_url"], ids=["embedded", "stock"])
def any_database_url(request):
    """A new, empty database on each kind of server in turn."""
    return request.getfixturevalue(request.param)
