"""JSON Lines, by Python's reader: Arrow's guesses at types, and would drop a time's offset."""

import json
from collections import Counter
from collections.abc import Collection, Iterator
from functools import lru_cache

from monitor import categories
from monitor.intake import limits
from monitor.intake.lines import TextFile
from monitor.intake.table import Raw, Table, mixed, raw

_key = lru_cache(maxsize=limits.FILE_COLUMNS)(categories.key)


def open_table(file: TextFile, names: Collection[str]) -> Table:
    # Writers may leave out a key whose value is null, so the header is looked for until complete.
    spellings: dict[str, str] = {}
    sought = set(names)
    for records in _records(file, Counter()):
        for _line, record in records:
            for name in record:
                spellings.setdefault(_key(name), name)
            if len(spellings) > limits.FILE_COLUMNS:
                break
        if sought <= spellings.keys() or len(spellings) > limits.FILE_COLUMNS:
            break
    skipped: Counter[str] = Counter()

    def read(places: list[int]) -> Iterator[Raw]:
        keys = [list(spellings)[place] for place in places]
        for records in _records(file, skipped):
            found = [{_key(name): cell for name, cell in row.items()} for _line, row in records]
            columns = [mixed([row.get(key) for row in found]) for key in keys]
            yield raw(columns, [line for line, _record in records])

    return Table(list(spellings.values()), read, file.problems, skipped)


def _records(
    file: TextFile, skipped: Counter[str]
) -> Iterator[list[tuple[int, dict[str, object]]]]:
    decoder = json.JSONDecoder(object_pairs_hook=_undoubled)
    for first, block in file.blocks():
        records = []
        for line, text in enumerate(block.decode().split("\n")[:-1], first):
            if not text.strip():
                skipped["blank"] += 1
                continue
            try:
                record = decoder.decode(text)
                if not isinstance(record, dict):
                    raise ValueError("it is a list or a single value")
            except (ValueError, RecursionError) as error:
                raise file.problems.fatal(
                    "the line is not one whole JSON object ({cause}), so the file is cut off or "
                    "is not JSON Lines. Export it again, with one object on each line.",
                    line,
                    cause=getattr(error, "msg", error),
                ) from error
            records.append((line, record))
        yield records


def _undoubled(pairs: list[tuple[str, object]]) -> dict[str, object]:
    if len({_key(name) for name, _value in pairs}) < len(pairs):
        raise ValueError("a key is there twice")
    return dict(pairs)
