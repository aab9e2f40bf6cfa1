"""Checks an audit pack against its checksums and its own chain, with no database."""

import hashlib
import json
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

from monitor.errors import InputError
from monitor.jobs.proof import pack
from monitor.jobs.proof.verify import Head, Verification
from monitor.store import history, integrity
from monitor.store.integrity import Fault

_DAMAGE = (KeyError, TypeError, ValueError, AttributeError, zipfile.BadZipFile, zlib.error)


def verify_pack(path: Path, head: str | None = None) -> tuple[Verification, str | None]:
    """The verdict, and the model that the pack is limited to, if it is."""
    earlier = None if head is None else Head.parse(head)
    try:
        with ExitStack() as stack:
            if path.is_dir():
                found = (each for each in path.rglob("*") if each.is_file())
                names = {each.relative_to(path).as_posix() for each in found}
                files = _Files(names, lambda name: (path / name).open("rb"))
            else:
                archive = stack.enter_context(zipfile.ZipFile(path))
                files = _Files({n for n in archive.namelist() if n[-1] != "/"}, archive.open)
            if not files.names & {pack.SUMS, pack.MANIFEST}:
                raise InputError(f"{path} is not an audit pack: it has no {pack.SUMS}.")
            return _check(files, earlier)
    except (OSError, zipfile.BadZipFile) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not a folder or zip file"
        raise InputError(f"Cannot read the pack {path}: {cause}.") from error


class _Files:
    """Opens only what the pack holds, whatever path a record names."""

    def __init__(self, names: set[str], opener: Callable[[str], IO[bytes]]) -> None:
        self.names, self._opener = names, opener
        self.opened: set[str] = set()
        self.last = ""

    def open(self, name: str) -> IO[bytes]:
        self.last = name
        if name not in self.names:
            raise KeyError(name)
        self.opened.add(name)
        return self._opener(name)

    def read(self, name: str) -> bytes:
        with self.open(name) as file:
            return file.read()

    def lines(self, name: str) -> Iterator[dict[str, Any]]:
        with self.open(name) as file:
            for line in file:
                self.last = name
                yield json.loads(line)


def _check(files: _Files, earlier: Head | None) -> tuple[Verification, str | None]:
    done, places, only = Verification(), pack.Places(), None
    try:
        if done.note(_checksum_faults(files)):
            return done, None
        files.opened = {pack.SUMS, pack.README}
        (manifest,) = files.lines(pack.MANIFEST)
        done.follow(files.lines(pack.LOG), earlier)
        if str(done.head) != manifest["head"]:
            done.note([Fault(None, "The log does not end at the head that the pack names.")])
        model_id = manifest["model_id"]
        done.note(_record_faults(files, places, model_id))
        only = None if model_id is None else places.models.get(model_id)
        if only != manifest["model"] or (only is None) != (model_id is None):
            done.note([Fault(None, f"{pack.MANIFEST} names a model that the records do not.")])
        done.note(Fault(None, f"{n} is in no record.") for n in sorted(files.names - files.opened))
    except _DAMAGE:
        state = "damaged" if files.last in files.names else "missing"
        done.note([Fault(None, f"{files.last} is {state}.")])
    return done, only


def _checksum_faults(files: _Files) -> Iterator[Fault]:
    listed = {line[66:]: line[:64] for line in files.read(pack.SUMS).decode().splitlines()}
    for name in sorted((listed.keys() | files.names) - {pack.SUMS}):
        if name not in files.names:
            yield Fault(None, f"{name} is missing.")
        elif name not in listed:
            yield Fault(None, f"{name} was added to the pack.")
        elif hashlib.sha256(files.read(name)).hexdigest() != listed[name]:
            yield Fault(None, f"{name} has been altered.")


def _record_faults(files: _Files, places: pack.Places, model_id: int | None) -> Iterator[Fault]:
    """Checksums can be made again by whoever alters a file. The chain cannot, given its head."""
    found = {}
    for table in pack.TABLES:
        for row in files.lines(pack.records_file(table)):
            if place := places.of(table, row):
                content = files.read(place)
                read: Any = {"runs": json.loads, "model_versions": bytes.decode}.get(table, bytes)
                row[pack.BULK[table]] = read(content)
            if (table, row["id"]) in found:
                yield Fault(None, f"Row {row['id']} of {table} is there twice.")
            found[table, row["id"]] = history.digest(row)
    for event in files.lines(pack.LOG):
        if event["table_name"] in pack.TABLES and model_id in (None, event["model_id"]):
            digest = found.pop((event["table_name"], event["row_id"]), None)
            if digest != event["row_sha256"]:
                what = "has been altered" if digest else "is missing"
                yield Fault(event["number"], f"{integrity.named(event)} {what}.")
    for table, number in found:
        yield Fault(None, f"Row {number} of {table} is in no event.")
