"""Opens an input with the reader for its format, which its first bytes tell."""

import gzip
import os
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any, TypeAlias, cast

import pyarrow as pa

from monitor.errors import InputError
from monitor.intake import delimited, frames, limits
from monitor.intake.lines import TextFile
from monitor.intake.problems import Problems
from monitor.intake.table import Raw, Table, batch_rows, evened
from monitor.spec.input import Input

# A path, a pandas or Polars frame, an Arrow table or reader, or an iterator of Arrow batches.
Source: TypeAlias = Any

_SAS_MARK = bytes(12) + bytes.fromhex("c2ea8160")
_DAMAGE = (OSError, EOFError, zlib.error, zipfile.BadZipFile, pa.ArrowException, ValueError)


def open_table(source: Source, settings: Input, names: Collection[str], name: str | None) -> Table:
    """`names` are the keys of the columns sought, by which the header is told from a title."""
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        problems = Problems(name or path.name)
        with _reading(problems):
            table = _open_file(path, settings, names, problems)
        read = table.read

        def guarded(places: list[int]) -> Iterator[Raw]:
            with _reading(problems):
                yield from read(places)

        table.read = guarded
    else:
        table = frames.open_frame(source, Problems(name or "table", "row"))
    if len(table.header) > limits.FILE_COLUMNS:
        raise table.problems.fatal(
            "it has {count:,} columns; the limit is {limit:,}. Export only those in use.",
            count=len(table.header),
            limit=limits.FILE_COLUMNS,
        )
    return table


def batches(table: Table, places: list[int]) -> Iterator[Raw]:
    return evened(table.read(places), batch_rows(len(places)))


@contextmanager
def _reading(problems: Problems) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (FileNotFoundError, PermissionError, IsADirectoryError, NotADirectoryError) as error:
        raise InputError(f"{error.filename}: cannot read the file: {error.strerror}.") from error
    except _DAMAGE as error:
        raise problems.fatal(
            "the file is cut off or damaged ({cause}). Export or copy it again.",
            cause=str(error).partition("\n")[0].rstrip("."),
        ) from error


def _open_file(path: Path, settings: Input, names: Collection[str], problems: Problems) -> Table:
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise problems.fatal("a pipe or device cannot be read. Save its content to a file first.")
    with path.open("rb") as file:
        start = file.read(16)
    if start.startswith(b"PAR1"):
        problems.unit = "row"
        return frames.open_parquet(path, problems)
    if start == _SAS_MARK:
        problems.unit = "row"
        return frames.open_sas(path, settings.encoding, problems)
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        raise problems.fatal(
            "this is an old or password-protected Excel file. Save it as XLSX, with no password."
        )

    def opened() -> IO[bytes]:
        packed = start.startswith(b"\x1f\x8b")
        return cast(IO[bytes], gzip.open(path)) if packed else path.open("rb")

    opener = opened
    if start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
        if any(member.filename == "xl/workbook.xml" for member in members):
            from monitor.intake import sheets

            problems.unit = "row"
            return sheets.open_table(path, settings.sheet, names, problems)
        opener = partial(_open_member, path, _only_file(members, problems))
    text = TextFile(opener, path.stat().st_size, settings.encoding, problems)
    _line, head = next(text.blocks(), (1, b""))
    if head[:4096].lstrip().startswith((b'{"', b'{ "', b"[{", b"[\n", b"[\r", b"{\n", b"{\r")):
        from monitor.intake import json_lines

        return json_lines.open_table(text, names)
    return delimited.open_table(text, head, names)


def _only_file(members: list[zipfile.ZipInfo], problems: Problems) -> zipfile.ZipInfo:
    # macOS adds hidden files of its own.
    files = [m for m in members if not m.is_dir() and not Path(m.filename).name.startswith(".")]
    if len(files) != 1:
        raise problems.fatal(
            "a zip must hold one file, and this holds {count}. Unpack it first.",
            count=len(files),
        )
    if files[0].flag_bits & 1 or files[0].compress_type not in (0, zipfile.ZIP_DEFLATED):
        raise problems.fatal("the zip has a password, or is packed in a rare way. Unpack it first.")
    return files[0]


def _open_member(path: Path, member: zipfile.ZipInfo) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        return archive.open(member)
