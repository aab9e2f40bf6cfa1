"""An input that is read in parts, on several machines, which must all read it alike."""

import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa

from monitor import rows
from monitor.errors import InputError
from monitor.intake import texts
from monitor.intake.conventions import Convention
from monitor.intake.delivery import Chunk, Delivery
from monitor.intake.problems import Column, Problems, quoted
from monitor.intake.table import plain

_ROW = "\0"  # stands for "row" in a message. No quoted value can hold it


class Part(Delivery):
    @property
    def places(self) -> dict[str, int]:
        """By key, where each column that is read stands in the header."""
        return self._conversion.places

    def survey(self) -> list[Convention]:
        """What this part's cells show of how each column is written."""
        return self._conversion.survey()

    def settle(self, surveys: Iterable[list[Convention]]) -> list[Convention]:
        """What all the parts show together. A cell that contradicts it is refused when read."""
        conventions = self._conversion.conventions
        for survey in surveys:
            for whole, part in zip(conventions, survey, strict=True):
                whole.narrow(part.possible)
                whole.doubt = whole.doubt or part.doubt
                whole.last_resort = whole.last_resort and part.last_resort
        for convention in conventions:
            convention.conclude()
        return conventions

    def chunks(
        self, settled: Sequence[Convention], ids: pa.ChunkedArray, scored_elsewhere: bool
    ) -> Iterator[Chunk]:
        """A row's number in a part would mean nothing to a user, so a fault names its id."""
        for own, whole in zip(self._conversion.conventions, settled, strict=False):
            own.possible, own.last_resort = whole.possible, whole.last_resort
        self._scored += scored_elsewhere
        self._problems.unit = _ROW

        def by_id(found: re.Match[str]) -> str:
            given = ids[int(found[1]) - 1]
            return f"id {quoted(given)}" if given.is_valid else "a row with no id"

        try:
            yield from self
        except InputError as error:
            message = re.sub(rf"on {_ROW} \d+", "on another row", str(error))
            raise InputError(re.sub(rf"{_ROW} (\d+)", by_id, message)) from error


def part_of(ids: pa.Array, parts: int) -> pa.Array:
    """By the id as it will be read, so that `7`, ` 7` and `7.0` meet. Its faults are told then."""
    cells = plain(pa.chunked_array([ids]))
    read = texts.ids(Column("", cells, np.arange(len(cells)), Problems("")))
    keys = rows.loan_keys(pa.record_batch({"id": read}), recurring=False)
    return rows.column((keys % np.uint64(parts)).astype(np.int32))
