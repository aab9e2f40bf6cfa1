"""Create, start and stop one PostgreSQL cluster. Callers take turns.

Every process of the server inherits a lock on `server.lock`. That lock, and not a process id
that may since have been reused, says whether any of them is alive.
"""

import fcntl
import os
import shutil
import signal
import socket
import struct
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from monitor.errors import MonitorError
from monitor.store.embedded.files import SocketFolder, is_held, lock_file, open_private
from monitor.store.embedded.programs import ENVIRONMENT, Account, binaries, server_account

ROLE = "monitor"
PORT = 5432  # Only a part of the socket's name.

_ACCESS = {"listen_addresses": "", "unix_socket_permissions": "0700"}
_SETTINGS = {
    **_ACCESS,
    "port": str(PORT),
    "timezone": "UTC",
    # Bulk loads: no replication, and few checkpoints.
    "wal_level": "minimal",
    "max_wal_senders": "0",
    "max_logical_replication_workers": "0",
    "max_wal_size": "2GB",
    "wal_buffers": "16MB",
    "shared_buffers": "128MB",
    "work_mem": "64MB",
    "maintenance_work_mem": "256MB",
    "jit": "off",
    "io_method": "sync",
    # A shared hash table outgrows the 64 MB of /dev/shm that containers have.
    "enable_parallel_hash": "off",
    # The query of a killed client would otherwise run on, and keep its locks.
    "client_connection_check_interval": "1s",
    # Errors, statements and details can quote loans. The level `log` ranks above `error`.
    "log_min_messages": "log",
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    "log_checkpoints": "off",
}
_SSL_REQUEST = struct.pack("!II", 8, 80877103)  # The cheapest message that gets a reply.
_LARGEST_LOG = 1_000_000
_PATIENCE_SECONDS = 600  # Recovery, or the last checkpoint, of a large load on a slow disk.
_POLL_SECONDS = 0.001

# Servers that this process started, kept until their exit status has been collected.
_children: list[subprocess.Popen[bytes]] = []


class _PidFile(NamedTuple):
    pid: int
    data: Path
    socket: Path
    ready: bool

    def answers(self) -> bool:
        """Connecting is not proof: the socket of a killed server stays open for a moment."""
        with socket.socket(socket.AF_UNIX) as probe:
            probe.settimeout(_PATIENCE_SECONDS)
            try:
                probe.connect(str(self.socket))
                probe.sendall(_SSL_REQUEST)
                return bool(probe.recv(1))
            except (FileNotFoundError, ConnectionError):
                return False


class Server:
    """The cluster inside the private `folder`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._data = folder / "data"
        self._log = folder / "server.log"
        self._lock = folder / "server.lock"
        self._sockets = SocketFolder(folder)

    def ensure_started(self) -> Path:
        """Return the folder of the socket, once the server accepts connections."""
        with suppress(FileNotFoundError):
            if self._log.stat().st_size > _LARGEST_LOG:
                os.truncate(self._log, 0)
        sockets, state = self._sockets.find(), self._pid_file()
        if is_held(self._lock):
            if sockets and state and state.ready and state.answers():
                return sockets
        elif state and state.data == self._data and state.answers():
            raise MonitorError(
                f"A PostgreSQL that was started by hand (process {state.pid}) is using "
                f"{self._data}. Stop it, and try again."
            )
        self.stop()
        return self._start()

    def stop(self) -> None:
        """Shut down cleanly, and wait for every process, also those of a killed server."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        asked = False
        while is_held(self._lock):
            if not asked and (state := self._pid_file()):
                if _is_postgres(state.pid):
                    with suppress(ProcessLookupError):
                        os.kill(state.pid, signal.SIGINT)
                elif state.answers():
                    return  # It runs in another container, whose process ids are not ours.
                asked = True
            self._pause(deadline, "stop")
        self._sockets.remove()
        _children[:] = [child for child in _children if child.poll() is None]

    def _start(self) -> Path:
        account = server_account()
        if not self._data.exists():
            self._create(account)
        account.take(self._data)
        (self._data / "postmaster.pid").unlink(missing_ok=True)
        sockets = self._sockets.make()
        account.take(sockets)
        child = self._spawn(account, "postgres", "-k", str(sockets), *_options(_SETTINGS))
        _children.append(child)
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not ((state := self._pid_file()) and state.ready):
            if child.poll() is not None:
                raise self._failure("did not start")
            self._pause(deadline, "start")
        return sockets

    def _create(self, account: Account) -> None:
        """Make the cluster under another name, so that half of one is never taken for whole."""
        draft = self.folder / "data.new"
        with suppress(FileNotFoundError):
            shutil.rmtree(draft)
        draft.mkdir(mode=0o700)
        account.take(draft)
        options = [f"--username={ROLE}", "--encoding=UTF8", "--locale=C", "--no-instructions"]
        options += ["--auth-local=trust", "--auth-host=reject", *_options(_ACCESS)]
        if self._spawn(account, "initdb", *options, data=draft).wait() != 0:
            raise self._failure("could not be created")
        draft.rename(self._data)
        descriptor = os.open(self.folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

    def _spawn(
        self, account: Account, program: str, *options: str, data: Path | None = None
    ) -> subprocess.Popen[bytes]:
        """Run `program` away from the caller's terminal, pipes and locks, with a fresh log."""
        with suppress(FileNotFoundError):
            self._log.replace(self.folder / "previous.log")
        with (
            lock_file(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB) as lock,
            os.fdopen(open_private(self._log), "ab") as log,
        ):
            return subprocess.Popen(
                [*account.prefix, binaries() / program, "-D", data or self._data, *options],
                cwd=self.folder,
                env=ENVIRONMENT,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[lock],
                start_new_session=True,
            )

    def _pid_file(self) -> _PidFile | None:
        """What the server says of itself. None until it has written all of it."""
        try:
            lines = os.fsdecode((self._data / "postmaster.pid").read_bytes()).split("\n")
            # Counted from the end, because the data folder's name may hold line breaks.
            pid, *data, _started, port, sockets, _address, _memory, status, _end = lines
            path = Path(sockets, f".s.PGSQL.{int(port)}")
            return _PidFile(int(pid), Path("\n".join(data)), path, status.strip() == "ready")
        except (FileNotFoundError, ValueError):
            return None

    def _pause(self, deadline: float, verb: str) -> None:
        if time.monotonic() > deadline:
            raise self._failure(f"did not {verb} within {_PATIENCE_SECONDS} seconds")
        time.sleep(_POLL_SECONDS)

    def _failure(self, what: str) -> MonitorError:
        ending = "\n".join(self._log.read_text(errors="replace").strip().splitlines()[-6:])
        return MonitorError(f"The embedded database {what}. Its log, {self._log}, ends:\n{ending}")


def _is_postgres(pid: int) -> bool:
    if Path("/proc/self").exists():
        try:
            command = Path(f"/proc/{pid}/cmdline").read_bytes()
        except (FileNotFoundError, ProcessLookupError, PermissionError):
            return False
    else:
        listing = ["/bin/ps", "-ww", "-o", "command=", "-p", str(pid)]
        command = subprocess.run(listing, capture_output=True).stdout
    return b"/bin/postgres" in command


def _options(settings: dict[str, str]) -> list[str]:
    return [word for name, value in settings.items() for word in ("-c", f"{name}={value}")]
