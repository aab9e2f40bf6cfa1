"""The typed rows that intake makes, the store keeps and the analysis counts.

Loans have `id`, `date`, and one column for each of `Spec.fields`. Observations of outcomes have
the schema `OUTCOMES`. Blanks are nulls; numbers are finite; categories keep their raw spelling.
"""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from monitor import categories
from monitor.spec import Field

Hashes = NDArray[np.uint64]

BATCH_ROWS = 1 << 16
NO_DAY = np.iinfo(np.int32).min

# `date` is the day of scoring. It is null unless accounts recur, when it says which month's score.
OUTCOMES = pa.schema(
    {
        "id": pa.string(),
        "date": pa.date32(),
        "status": pa.string(),
        "as_of": pa.date32(),
        "bad_date": pa.date32(),
    }
)


def loan_schema(fields: Iterable[Field]) -> pa.Schema:
    typed = {field.key: pa.float64() if field.is_number else pa.string() for field in fields}
    return pa.schema({"id": pa.string(), "date": pa.date32(), **typed})


def column(values: np.ndarray, present: NDArray[np.bool_] | None = None) -> pa.Array:
    """Numbers as an Arrow array. `pa.array` would import pandas, which takes half a second."""
    validity = None if present is None else pa.py_buffer(np.packbits(present, bitorder="little"))
    buffers = [validity, pa.py_buffer(np.ascontiguousarray(values))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def days(dates: pa.Array) -> NDArray[np.int32]:
    """Days since 1970, with `NO_DAY` for a null."""
    return np.asarray(dates.view(pa.int32()).fill_null(NO_DAY).to_numpy())


def months(dates: pa.Array, unit: str = "M") -> NDArray[np.datetime64]:
    """The month of each date, with NaT for a null. In the unit "D" it is the month's first day."""
    # A book has few distinct days, and calendar arithmetic on each row is slow.
    encoded = pc.dictionary_encode(dates, null_encoding="encode")
    distinct = encoded.dictionary.to_numpy(zero_copy_only=False).astype("datetime64[M]")
    return np.asarray(distinct.astype(f"datetime64[{unit}]").take(encoded.indices.to_numpy()))


def by_month(loans: pa.RecordBatch) -> Iterator[tuple[str, pa.RecordBatch]]:
    """Dated loans, split by month, each month's in the order in which they came."""
    numbers = months(loans["date"]).view(np.int64)
    if (numbers[1:] < numbers[:-1]).any():
        order = np.argsort(numbers, kind="stable")
        loans, numbers = loans.take(order), numbers[order]
    start = 0
    while start < len(numbers):
        end = int(np.searchsorted(numbers, numbers[start], "right"))
        yield str(np.datetime64(int(numbers[start]), "M")), loans.slice(start, end - start)
        start = end


def spellings(texts: pa.Array) -> tuple[list[str], NDArray[np.int32]]:
    """The distinct texts, with "" for a null, and each row's index among them."""
    encoded = pc.dictionary_encode(texts, null_encoding="encode")
    return [text or "" for text in encoded.dictionary.to_pylist()], encoded.indices.to_numpy()


def loan_keys(batch: pa.RecordBatch, recurring: bool) -> Hashes:
    """What identifies a loan, or the loan of an observation: its id, and its month if it recurs."""
    keys = _hash_texts(batch["id"])
    return mix(keys + months(batch["date"]).view(np.uint64)) if recurring else keys


def content_hashes(batch: pa.RecordBatch) -> Hashes:
    """A hash of each row that ignores column order and how a category is spelled.

    It tells a repeat from a correction, and is stored, so it must not change. It is not proof
    against tampering: loads carry SHA-256 digests for that.
    """
    total = np.zeros(batch.num_rows, np.uint64)
    salts = _hash_texts(pa.array(batch.schema.names, pa.string()))
    for name, column, salt in zip(batch.schema.names, batch.columns, salts, strict=True):
        if name == "id":
            bits = _hash_texts(column)
        elif pa.types.is_string(column.type):
            distinct, index = spellings(column)
            bits = _hash_texts(pa.array(map(categories.key, distinct), pa.string()))[index]
        elif pa.types.is_date(column.type):
            bits = days(column).astype(np.uint64)
        else:
            # Adding zero makes -0.0 into 0.0; infinity is free to stand for a null.
            bits = (column.fill_null(np.inf).to_numpy() + 0.0).view(np.uint64)
        total += mix(bits + salt)
    return total


def mix(bits: Hashes) -> Hashes:
    """Scramble 64 bits one to one, with the SplitMix64 finaliser."""
    bits = bits ^ (bits >> np.uint64(30))
    bits *= np.uint64(0xBF58476D1CE4E5B9)
    bits ^= bits >> np.uint64(27)
    bits *= np.uint64(0x94D049BB133111EB)
    bits ^= bits >> np.uint64(31)
    return bits


def text_bytes(texts: pa.Array) -> tuple[NDArray[np.int32], NDArray[np.uint8]]:
    """The length of each text, none of them null, and all their bytes end to end."""
    if len(texts) == 0:
        return np.zeros(0, np.int32), np.zeros(0, np.uint8)
    _validity, offsets, data = texts.buffers()
    bounds = np.frombuffer(offsets, np.int32)[texts.offset : texts.offset + len(texts) + 1]
    return np.diff(bounds), np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]]


def _hash_texts(texts: pa.Array) -> Hashes:
    """Hash all texts together, eight bytes of each at a step."""
    lengths, data = text_bytes(texts)
    padded = np.concatenate([data, np.zeros(8, np.uint8)])
    word_at = np.ndarray(len(data) + 1, "<u8", padded, strides=(1,))
    masks = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)
    hashes = mix(lengths.astype(np.uint64) + np.uint64(1))
    if len(lengths) and (length := int(lengths[0])) == lengths.min() == lengths.max():
        # Ids mostly have one length, and their words then lie at even steps.
        for start in range(0, max(length, 1), 8):
            words = word_at[start :: max(length, 1)][: len(lengths)]
            hashes = mix(hashes ^ (words & masks[min(length - start, 8)]))
        return hashes
    rows, starts, left = np.arange(len(lengths)), np.cumsum(lengths) - lengths, lengths
    while len(rows):
        hashes[rows] = mix(hashes[rows] ^ (word_at[starts] & masks[np.minimum(left, 8)]))
        longer = left > 8
        rows, starts, left = rows[longer], starts[longer] + 8, left[longer] - 8
    return hashes
