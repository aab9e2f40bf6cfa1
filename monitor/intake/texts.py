"""Ids and categories: text that must come through exactly."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monitor import rows
from monitor.intake import limits
from monitor.intake.numbers import MISSING
from monitor.intake.problems import Column, mask
from monitor.intake.table import MIXED
from monitor.spec.outcome import Outcome

_ROUNDED = (
    "the id {value} has been through a number format that drops digits, as Excel's does. "
    "Export the file again with ids as text."
)


def as_text(cells: pa.Array) -> pa.Array:
    """Any column as the text that a CSV file would hold."""
    if pa.types.is_string(cells.type):
        return cells
    if cells.type == MIXED:
        texts, is_number = cells.flatten()
        return pc.if_else(is_number, pc.replace_substring_regex(texts, r"\.0$", ""), texts)
    if pa.types.is_boolean(cells.type):
        return pc.if_else(cells, "True", "False")
    if pa.types.is_floating(cells.type):
        cells = pc.if_else(pc.is_nan(cells), None, cells)
        # Arrow writes large floats with an exponent.
        whole = pc.and_(pc.equal(pc.floor(cells), cells), pc.less(pc.abs(cells), 2.0**63))
        digits = pc.if_else(whole, cells, None).cast(pa.int64(), safe=False).cast(pa.string())
        return pc.coalesce(digits, pc.if_else(whole, None, cells).cast(pa.string()))
    return cells.cast(pa.string())


def _checked(column: Column, texts: pa.Array) -> pa.Array:
    lengths, data = rows.text_bytes(texts)
    if lengths.max(initial=0) > limits.CELL_CHARACTERS:
        long = pc.greater(pc.utf8_length(texts), limits.CELL_CHARACTERS)
        column.refuse(
            mask(long),
            "{value} is over the limit of {limit:,} characters. Is this the right column?",
            limit=limits.CELL_CHARACTERS,
        )
        texts = pc.if_else(long, None, texts)
    if not data.min(initial=1):  # PostgreSQL cannot store it
        column.refuse(mask(pc.match_substring(texts, "\0")), "{value} holds a NUL. Remove it.")
    return texts


def ids(column: Column) -> pa.Array:
    cells = column.cells
    if pa.types.is_integer(cells.type):
        texts = cells.cast(pa.string())
    else:
        texts = _tidy_ids(column, _checked(column, as_text(cells)))
    if pa.types.is_floating(cells.type):
        exact = 2.0 ** (np.finfo(f"float{cells.type.bit_width}").nmant + 1)
        column.refuse(mask(pc.greater_equal(pc.abs(cells), exact)), _ROUNDED)
    elif cells.type == MIXED:  # Excel keeps 15 digits
        column.refuse(mask(pc.match_substring_regex(cells.field(0), r"^\d{16}\.0$")), _ROUNDED)
    column.require(texts, "the id is blank. Fill it in, or remove the row.")
    return texts.fill_null("") if texts.null_count else texts


def _tidy_ids(column: Column, texts: pa.Array) -> pa.Array:
    lengths, data = rows.text_bytes(texts)
    # Letters, digits and hyphens need no more than this look.
    odd = ((data < ord("0")) & (data != ord("-"))) | (data > ord("z"))
    if lengths.all() and not odd.any():
        return texts
    texts = pc.utf8_trim_whitespace(texts)
    column.refuse(
        mask(pc.match_substring_regex(texts, r"^\d([.,]\d+[eE]\+?|[eE]\+)\d+$")), _ROUNDED
    )
    # ="007" is how exports keep Excel from dropping zeros; 7.0 is an id that was once a float.
    texts = pc.replace_substring_regex(texts, r'^="(.*)"$|^(\d+)\.0$', r"\1\2")
    return pc.if_else(pc.equal(texts, ""), None, texts)


class Categories:
    """Converts one column, batch by batch. Spellings stay as they are; a blank becomes null."""

    def __init__(self, limited: bool) -> None:
        self._seen: set[str] | None = set() if limited else None

    def __call__(self, column: Column) -> pa.Array:
        texts = _checked(column, as_text(column.cells))
        column.encoded = _encoded(texts, column.codes)
        distinct = column.encoded.dictionary.drop_null()
        if self._seen is not None and len(self._seen) <= limits.CATEGORIES:
            self._seen.update(distinct.to_pylist())
            if len(self._seen) > limits.CATEGORIES:
                column.problems.add(
                    "it has over {limit:,} categories, which is the limit. Group them, list it as "
                    "numeric, or move it from [features] to columns.keep.",
                    column=column.name,
                    limit=limits.CATEGORIES,
                )
        blanks = distinct.filter(pc.equal(pc.utf8_trim_whitespace(distinct), ""))
        return pc.if_else(pc.is_in(texts, blanks), None, texts) if len(blanks) else texts


def _encoded(texts: pa.Array, codes: pa.Array | None) -> pa.DictionaryArray:
    if codes is None:
        return pc.dictionary_encode(texts, null_encoding="encode")
    encoded = pc.dictionary_encode(codes, null_encoding="encode")
    examples = np.empty(len(encoded.dictionary), np.intp)
    examples[encoded.indices.to_numpy()] = np.arange(len(texts))
    return pa.DictionaryArray.from_arrays(encoded.indices, texts.take(examples), safe=False)


def statuses(outcome: Outcome, column: Column) -> pa.Array:
    """A 0/1 flag is a number, so `NULL` or `.` is a blank, unless the model file lists it."""
    if outcome.is_flag and (pa.types.is_string(column.cells.type) or column.cells.type == MIXED):
        texts = as_text(column.cells)
        found = texts.unique().drop_null().to_pylist()
        missing = [t for t in found if t.strip().lower() in MISSING and not outcome.meaning(t)]
        if missing:
            column.cells = pc.if_else(pc.is_in(texts, pa.array(missing)), None, texts)
    return Categories(limited=False)(column)
