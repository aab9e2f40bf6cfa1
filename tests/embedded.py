"""Helpers for the tests of the embedded server."""

from pathlib import Path

import psycopg
from psycopg.conninfo import conninfo_to_dict

from monitor.store.embedded.files import is_held

# A program that prints the URI, and uses the server until its input ends.
CLIENT = """
import pathlib, signal, sys
from monitor.store.embedded import running
signal.signal(signal.SIGINT, signal.default_int_handler)
with running(pathlib.Path(sys.argv[1])) as url:
    print(url, flush=True)
    sys.stdin.read()
"""


def ask(url, statement):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchone()[0] if cursor.description else None


def socket_folder(url):
    return Path(conninfo_to_dict(url)["host"])


def postmaster(home):
    return int((home / "postgres/data/postmaster.pid").read_text().split()[0])


def is_stopped(home):
    """Whether the server shut down cleanly, which is when it removes its pid file."""
    folder = home / "postgres"
    return not (folder / "data/postmaster.pid").exists() and not is_held(folder / "server.lock")
