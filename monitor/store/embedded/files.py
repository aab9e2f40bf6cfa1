"""Folders that only their owner can enter, and the locks that are kept in them."""

import fcntl
import os
import re
import shutil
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


class SocketFolder:
    """The socket's folder, inside one that no other user can enter, make beforehand or replace.

    It is in the private folder where that will do, and otherwise in /tmp, found through a link.
    """

    def __init__(self, private: Path) -> None:
        self._private = private
        self._link = private / "socket.link"
        # A copy of the home has a copy of the link: the name tells whose folder it leads to.
        found = private.stat()
        self._prefix = f"monitor-{found.st_dev:x}-{found.st_ino:x}-"

    def make(self) -> Path:
        outer = self._private
        if not (
            _FIT_FOR_A_SOCKET.fullmatch(str(outer / "socket"))
            and all(_keeps_its_entries(parent) for parent in outer.parents)
        ):
            # Not TMPDIR, which can be long. No one can guess the name, and it must be new.
            outer = Path("/tmp", self._prefix + os.urandom(12).hex())
            self._link.symlink_to(outer)
            outer.mkdir(mode=0o700)
        (outer / "socket").mkdir(mode=0o700)
        return outer / "socket"

    def find(self) -> Path | None:
        folder = (self._temporary() or self._private) / "socket"
        return folder if folder.is_dir() else None

    def remove(self) -> None:
        for folder in (self._temporary(), self._private / "socket"):
            if folder and folder.exists():
                shutil.rmtree(folder)
        self._link.unlink(missing_ok=True)

    def _temporary(self) -> Path | None:
        """Our folder in /tmp, unless it was cleared away and someone else now has its name."""
        try:
            outer = self._link.readlink()
            found = outer.lstat()
        except FileNotFoundError:
            return None
        closed = found.st_uid == os.geteuid() and not found.st_mode & 0o077
        return outer if closed and outer.name.startswith(self._prefix) else None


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
