"""The audit pack: a folder or zip file that can be checked with no database."""

import hashlib
import json
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sqlalchemy import select

from monitor import resources
from monitor.errors import InputError, MonitorError
from monitor.jobs.proof import verify
from monitor.store import history, integrity, models, tables
from monitor.store.database import Database, Session

SUMS, MANIFEST, README, LOG = "SHA256SUMS", "pack.json", "README.txt", "log.jsonl"
# Not users or tokens, which hold hashes of secrets, nor attempts, which may quote a loan's cell.
TABLES = (
    *("models", "model_versions", "retirements", "loads", "baselines", "runs", "reports"),
    *("proposals", "proposal_steps", "signatures", "responses", "findings", "mail", "deliveries"),
)
BULK = {"model_versions": "text", "runs": "result", "reports": "pdf"}  # kept as files of their own


@dataclass(frozen=True)
class Packed:
    head: verify.Head
    results: int
    reports: int


class Places:
    """Where a record's bulk is. It follows from hashed values, so files cannot be swapped."""

    def __init__(self) -> None:
        self.models: dict[int, str] = {}
        self._runs: dict[int, str] = {}

    def of(self, table: str, row: Mapping[str, Any]) -> str | None:
        """Give it the rows in the order of `TABLES`."""
        if table == "models":
            self.models[row["id"]] = row["name"]
        if table not in BULK:
            return None
        name = self.models[row["model_id"]]
        if table == "model_versions":
            return f"model-files/{name}-v{row['version']}.toml"
        if table == "reports":
            return f"reports/{self._runs[row['run_id']]}.pdf"
        self._runs[row["id"]] = f"{name}-{row['month']}-v{row['version']}"
        return f"results/{self._runs[row['id']]}.json"


def records_file(table: str) -> str:
    return f"records/{table}.jsonl"


def export(database: Database, target: Path, name: str | None = None) -> Packed:
    """Of one model or of all. The log is always whole, since the chain runs through it."""
    zipped = target.suffix.lower() == ".zip"
    try:
        if target.exists() and (zipped or not target.is_dir() or any(target.iterdir())):
            raise InputError(f"{target} already exists. Choose a new name for the pack.")
        target = target.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=target.parent, prefix=".pack-") as scratch:
            made = Path(scratch, "pack")
            with database.session() as session:
                history.freeze_view(session)
                packed = _fill(session, made, name)
            (_zip(made) if zipped else made).rename(target)
    except OSError as error:
        raise InputError(
            f"Cannot write {target}: {error.strerror}. Choose another path."
        ) from error
    return packed


def _fill(session: Session, folder: Path, name: str | None) -> Packed:
    done, _described = verify.records(session)
    if done.faults:
        raise MonitorError(f"{done.faults[0].message} No pack was written. See: monitor verify")
    model = models.get(session, name) if name else None
    name, model_id = (model.name, model.id) if model else (None, None)
    for part in ("records", "model-files", "results", "reports"):
        (folder / part).mkdir(parents=True)
    _write_lines(folder / LOG, integrity.log(session))
    places = Places()
    for table in TABLES:
        _write_lines(folder / records_file(table), _rows(session, folder, places, table, model_id))
    manifest = {"made_at": session.now, "head": str(done.head), "model": name, "model_id": model_id}
    _write_lines(folder / MANIFEST, iter([manifest]))
    (folder / README).write_bytes((resources.folder("templates") / "pack" / README).read_bytes())
    sums = [f"{_sha256(path)}  {path.relative_to(folder).as_posix()}\n" for path in _files(folder)]
    (folder / SUMS).write_bytes("".join(sums).encode())
    results, reports = (len(_files(folder / part)) for part in ("results", "reports"))
    return Packed(done.head, results, reports)


def _rows(
    session: Session, folder: Path, places: Places, name: str, model_id: int | None
) -> Iterator[dict[str, Any]]:
    table = tables.metadata.tables[name]
    query = select(table).order_by(table.c.id)
    if model_id:
        query = query.where(table.c["id" if name == "models" else "model_id"] == model_id)
    for row in integrity.stream(session, query, bulky=name in BULK):
        if place := places.of(name, row):
            bulk = row.pop(BULK[name])
            bulk = json.dumps(bulk) if name == "runs" else bulk
            (folder / place).write_bytes(bulk.encode() if isinstance(bulk, str) else bulk)
        yield row


def _write_lines(path: Path, rows: Iterator[Mapping[str, Any]]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for row in rows:
            file.write(json.dumps(row, ensure_ascii=False, default=history.plain) + "\n")


def _files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _zip(folder: Path) -> Path:
    target = folder.with_suffix(".zip")
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in _files(folder):
            archive.write(path, path.relative_to(folder))
    return target
