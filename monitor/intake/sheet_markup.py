"""What calamine does not tell of a workbook: its size before it is loaded, and cells' formats."""

import re
import zipfile
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import IO
from xml.etree import ElementTree
from xml.parsers import expat

from monitor.intake import limits
from monitor.intake.problems import Problems

_BUILT_IN_PERCENT = {"9", "10"}
_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')  # a % in these does not scale the number


@dataclass
class Marks:
    """For each row of one sheet, counted from 1, the columns of such cells, counted from 0."""

    percent: defaultdict[int, list[int]] = field(default_factory=lambda: defaultdict(list))
    uncalculated: defaultdict[int, list[int]] = field(default_factory=lambda: defaultdict(list))


def read_marks(path: Path, problems: Problems) -> dict[str, Marks]:
    """By the name of the sheet."""
    with zipfile.ZipFile(path) as archive:
        allowed = min(limits.unpacked_bytes(path.stat().st_size), limits.WORKBOOK_BYTES)
        if sum(member.file_size for member in archive.infolist()) > allowed:
            raise problems.fatal(
                "it unpacks to over the limit of {limit:,} bytes. Save the loans' sheet as CSV.",
                limit=allowed,
            )
        percent = _percent_styles(archive)
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        targets = {link.get("Id"): link.get("Target", "") for link in links}
        marks = {}
        for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(
            ".//{*}sheet"
        ):
            link = next((v for name, v in sheet.items() if name.endswith("}id")), None)
            target = targets[link]
            with archive.open(target[1:] if target.startswith("/") else f"xl/{target}") as markup:
                marks[sheet.get("name", "")] = _Scan(percent, problems).run(markup)
        return marks


def _percent_styles(archive: zipfile.ZipFile) -> set[str]:
    if "xl/styles.xml" not in archive.namelist():
        return set()
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    formats = _BUILT_IN_PERCENT | {
        form.get("numFmtId")
        for form in styles.iterfind("{*}numFmts/{*}numFmt")
        if "%" in _LITERAL.sub("", form.get("formatCode", ""))
    }
    used = enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
    return {str(number) for number, style in used if style.get("numFmtId") in formats}


@cache
def _column(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**n for n, letter in enumerate(reversed(letters))) - 1


class _Scan:
    def __init__(self, percent: set[str], problems: Problems) -> None:
        self._percent, self._problems, self._marks = percent, problems, Marks()
        self._row = self._column = self._width = 0
        self._cell: dict[str, str] = {}
        self._parser = expat.ParserCreate()
        self._parser.StartElementHandler = self._start

    def run(self, markup: IO[bytes]) -> Marks:
        self._parser.ParseFile(markup)
        return self._marks

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        name = name.rpartition(":")[2]
        if name == "c":
            self._parser.CharacterDataHandler = None
            letters = attributes.get("r", "").rstrip("0123456789")
            self._cell, self._column = attributes, _column(letters) if letters else self._column + 1
        elif name in ("v", "is"):
            if self._cell.get("s", "0") in self._percent:
                self._marks.percent[self._row].append(self._column)
            # Calamine fills the whole rectangle in use, however little is in it.
            self._width = max(self._width, self._column + 1)
            if self._row * self._width > limits.SHEET_CELLS:
                raise self._problems.fatal(
                    "a sheet spans over the limit of {limit:,} cells. Delete stray cells far from "
                    "the table, or save it as CSV.",
                    limit=limits.SHEET_CELLS,
                )
            if self._marks.uncalculated.get(self._row, [-1])[-1:] == [self._column]:
                self._parser.CharacterDataHandler = self._calculated
        elif name == "f" and self._cell.get("t") != "str":
            self._marks.uncalculated[self._row].append(self._column)
        elif name == "row":
            self._row, self._column = int(attributes.get("r", self._row + 1)), -1

    def _calculated(self, _text: str) -> None:
        self._parser.CharacterDataHandler = None
        self._marks.uncalculated[self._row].pop()
        if not self._marks.uncalculated[self._row]:
            del self._marks.uncalculated[self._row]
