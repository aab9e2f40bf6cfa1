"""The embedded PostgreSQL: started by its first user, and stopped by its last.

Users are counted by file locks, which the kernel releases however a process ends.
"""

import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import quote, urlencode

from monitor.errors import InputError, MonitorError
from monitor.store.embedded.files import is_held, lock_file, private_folder
from monitor.store.embedded.programs import binaries
from monitor.store.embedded.server import PORT, ROLE, Server

__all__ = ["binaries", "default_home", "running"]

# PostgreSQL cuts paths at 1,024 bytes, and needs room for its own file names.
_LONGEST_HOME = 900

# libpq takes whatever a URI leaves out from PG* variables, which are meant for other servers.
_CONNECTION = {
    "port": str(PORT),
    "hostaddr": "",
    "options": "",
    "client_encoding": "UTF8",
    "sslmode": "disable",
    "sslrootcert": "",
    "sslnegotiation": "postgres",
    "gssencmode": "disable",
    "channel_binding": "disable",
    "require_auth": "",
    "requirepeer": "",
    "target_session_attrs": "any",
}


def default_home() -> Path:
    """The folder that MONITOR_HOME names, or else the platform's folder for user data."""
    if chosen := os.environ.get("MONITOR_HOME"):
        return Path(os.path.expanduser(chosen)).absolute()  # noqa: PTH111 (never raises)
    from platformdirs import user_data_path

    return user_data_path("scorecard-monitor", appauthor=False)


@contextmanager
def running(home: Path) -> Iterator[str]:
    """Start or join the server whose data is under `home`, and yield its libpq URI."""
    home = Path(os.path.realpath(home))
    if len(bytes(home)) > _LONGEST_HOME:
        raise InputError(
            f"The path of the database folder is longer than {_LONGEST_HOME} bytes. "
            "Set MONITOR_HOME to a shorter one."
        )
    with ExitStack() as stack:
        with _explained(home):
            server = Server(private_folder(home / "postgres"))
            stack.callback(_stop_if_unused, server)
            with _turn(server):
                stack.enter_context(lock_file(server.folder / "users.lock", fcntl.LOCK_SH))
                sockets = server.ensure_started()
        query = urlencode({"host": str(sockets), **_CONNECTION}, quote_via=quote)
        yield f"postgresql://{ROLE}@/postgres?{query}"


def _stop_if_unused(server: Server) -> None:
    with _explained(server.folder.parent), _turn(server):
        if not is_held(server.folder / "users.lock"):
            server.stop()


@contextmanager
def _turn(server: Server) -> Iterator[None]:
    """Let one process or thread at a time arrive or leave."""
    with lock_file(server.folder / "turn.lock", fcntl.LOCK_EX):
        yield


@contextmanager
def _explained(home: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise MonitorError(
            f"Cannot use the database in {home}: {error}. "
            "Set MONITOR_HOME to a folder of your own on a local disk with free space."
        ) from error
