"""A drop folder. Each file is read once, and again only if it changes."""

import glob
import os
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import takewhile
from pathlib import Path
from stat import S_ISREG

from monitor import clock
from monitor.jobs.loading import Loaded
from monitor.jobs.pulling import storing
from monitor.store import pulls
from monitor.store.database import Session
from monitor.store.ledger import Side
from monitor.store.models import Model

SETTLING = timedelta(minutes=1)


@dataclass(frozen=True)
class Dropped:
    side: Side
    name: str  # as the model file's pattern spells it, so that the folder can move
    path: Path
    stamp: str
    modified: datetime

    def is_settled(self, now: datetime) -> bool:
        """By the real clock too, since `tick --now` does not stop a file from being written."""
        being_written = abs(clock.now() - self.modified) < SETTLING
        return not being_written and not timedelta(0) <= now - self.modified < SETTLING

    def pull(self, session: Session, model: Model) -> Loaded | None:
        known = pulls.marks(session, model, self.side).get(self.name)
        if known and known.stamp == self.stamp:
            return None
        as_of = clock.today(model.spec, min(self.modified, session.now))
        loaded = storing.store(session, model, self.side, self.path, as_of, self.name)
        pulls.record(session, model, self.side, pulls.Mark(self.name, self.stamp), loaded.number)
        return loaded


def unread(session: Session, model: Model, side: Side) -> list[Dropped]:
    """Oldest first, so that a later file corrects an earlier one."""
    source = getattr(model.spec.source, side)
    if source is None or source.files is None:
        return []
    known, found = pulls.marks(session, model, side), []
    # Unlike Path.glob, this takes absolute patterns and passes over hidden files.
    for match in glob.glob(source.files, root_dir=model.folder, recursive=True):  # noqa: PTH207
        path = Path(model.folder, match)
        name = os.fsencode(match).decode(errors="backslashreplace")
        with suppress(FileNotFoundError):  # renamed since the listing
            facts = path.stat()
            stamp = f"{facts.st_size} {facts.st_mtime_ns}"
            is_data = S_ISREG(facts.st_mode) and not path.name.startswith("~$")  # Excel's lock
            if is_data and (name not in known or known[name].stamp != stamp):
                modified = datetime.fromtimestamp(facts.st_mtime, UTC)
                found.append(Dropped(side, name, path, stamp, modified))
    return sorted(found, key=lambda file: (file.modified, file.name))


def missing_folder(model: Model, pattern: str) -> Path | None:
    """A share that is not mounted must not pass for one with no new files."""
    plain = takewhile(lambda part: not glob.has_magic(part), Path(pattern).parts[:-1])
    folder = Path(model.folder, *plain)
    return None if folder.is_dir() and os.access(folder, os.R_OK | os.X_OK) else folder
