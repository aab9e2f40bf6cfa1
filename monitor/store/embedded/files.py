"""Folders that only their owner can enter, and the locks that are kept in them."""

import fcntl
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from monitor.errors import MonitorError

# A socket's whole path must fit in 103 bytes on macOS, and libpq splits a host at commas.
_FIT_FOR_A_SOCKET = re.compile(r"[\w ./-]{1,88}", re.ASCII)


def private_folder(folder: Path) -> Path:
    """Make `folder`, or check that the one that exists is closed to other users."""
    folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.stat()
    if found.st_uid != os.geteuid():
        raise MonitorError(
            f"The database folder {folder} belongs to another user (id {found.st_uid}). "
            "Run as that user, or set MONITOR_HOME to a folder of your own."
        )
    if found.st_mode & 0o077:
        raise MonitorError(
            f"The database folder {folder} is open to other users. Close it with `chmod 700`, "
            "or set MONITOR_HOME to a folder on a disk that keeps permissions."
        )
    return folder


def new_socket_folder(private: Path) -> Path:
    """An empty folder inside one that no other user can enter, make beforehand or replace."""
    if _FIT_FOR_A_SOCKET.fullmatch(str(private / "socket")) and all(
        _keeps_its_entries(parent) for parent in private.parents
    ):
        outer = private
    else:
        # Not TMPDIR, which can be long. The name cannot be guessed, and mkdir fails if it exists.
        outer = Path("/tmp", f"monitor-{os.urandom(12).hex()}")
        outer.mkdir(mode=0o700)
    (outer / "socket").mkdir(mode=0o700)
    return outer / "socket"


def _keeps_its_entries(folder: Path) -> bool:
    """Whether other users are unable to rename what we keep in `folder`."""
    found = folder.stat()
    closed = not found.st_mode & 0o022 or bool(found.st_mode & stat.S_ISVTX)
    return closed and found.st_uid in (0, os.geteuid())


def open_private(path: Path) -> int:
    """A descriptor that appends to `path`, and that child processes do not inherit."""
    return os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)


@contextmanager
def lock_file(path: Path, operation: int) -> Iterator[int]:
    """Hold a lock until the block ends, and for as long as any child keeps its descriptor."""
    descriptor = open_private(path)
    try:
        fcntl.flock(descriptor, operation)
        yield descriptor
    finally:
        os.close(descriptor)


def is_held(path: Path) -> bool:
    try:
        with lock_file(path, fcntl.LOCK_EX | fcntl.LOCK_NB) as descriptor:
            # Closing is not enough while another thread's fork has a copy of the descriptor.
            fcntl.flock(descriptor, fcntl.LOCK_UN)
    except BlockingIOError:
        return True
    return False
