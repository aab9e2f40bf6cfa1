"""Numbers, from typed columns or from text as people and spreadsheets write it."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monitor import rows
from monitor.intake import limits
from monitor.intake.conventions import Convention, Doubt
from monitor.intake.problems import Column, Mask, mask, quoted
from monitor.intake.table import MIXED

MISSING = ("", "null", "(null)", "n/a", "#n/a", "na", "<na>", "nan", "nat", "none", ".", "\\n")
_USUAL_MISSING = [*MISSING, *map(str.upper, MISSING)]

_SPACE = r"[ \x{a0}\x{202f}\x{2009}]"
_MONEY = r"(?:(?:US|HK|[ACRS])?\p{Sc}|USD|EUR|GBP|CHF|CNY|RMB|元)"
_DRESSED = (
    rf"^(?P<before>[-−+(]?{_SPACE}*(?:{_MONEY}{_SPACE}*[-−(]?)?)"
    rf"(?P<digits>[.,]?\d(?:[\d.,'’]|{_SPACE}\d)*)(?P<power>(?:[eE][-+]?\d+)?)"
    rf"{_SPACE}*(?:{_MONEY}|(?P<percent>[%％]?))(?P<after>[-)]?)$"
)
_GROUPED = r"^(?:\d*|[1-9]\d{{0,2}}(?:{0}\d{{3}})+|[1-9]\d?(?:{0}\d\d)+{0}\d{{3}})(?:{1}\d*)?$"
_WRITTEN_WITH = {
    ".": _GROUPED.format(rf"(?:[,'’]|{_SPACE})", r"\."),
    ",": _GROUPED.format(rf"(?:[.'’]|{_SPACE})", ","),
}
_SIGNS = r"^(?:[^-−(]*[-)]?|[^-−(]*[-−][^-−()]*|[^-−(]*\([^-−(]*\))$"
_NOT_A_NUMBER = "{value} is not a number. Correct it, or leave the cell blank if it is missing."
_UNSETTLED = (
    "{value} may have a decimal mark or a thousands mark, and nothing else settles which. "
    'Add decimal = "." or decimal = "," under [input] in the model file.'
)


def _is_missing(texts: pa.Array) -> pa.Array:
    """Of trimmed texts, those that stand for a blank where a number is expected."""
    return pc.or_(texts.is_null(), pc.is_in(pc.utf8_lower(texts), pa.array(MISSING)))


class Numbers:
    """Converts one column, batch by batch."""

    def __init__(
        self, decimal: str | None, peers: list[Convention], fraction: bool, trusts_point: bool
    ) -> None:
        """`decimal` settles only what the cells do not. With `fraction`, 13.5% is 0.135."""
        self.convention = Convention({".", ","}, peers, decimal or ("." if trusts_point else None))
        self._decimal = decimal
        self._percent = "e-2" if fraction else ""

    def __call__(self, column: Column) -> pa.Array:
        cells, kind = column.cells, column.cells.type
        if kind == MIXED:
            texts, typed = cells.flatten()
            written = self._from_text(column, pc.if_else(typed, None, texts))
            exact = pc.if_else(typed, texts, None)
            for old, new in (("%", self._percent), ("True", "1"), ("False", "0")):
                exact = pc.replace_substring(exact, old, new)
            numbers = pc.coalesce(exact.cast(pa.float64()), written)
        elif pa.types.is_string(kind):
            numbers = self._from_text(column, cells)
        elif pa.types.is_decimal(kind):
            # Arrow's direct cast can miss the nearest float, and a reload would seem a correction.
            numbers = cells.cast(pa.string()).cast(pa.float64())
        elif pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_boolean(kind):
            numbers = cells.cast(pa.float64(), safe=False)
        else:
            column.refuse(mask(cells.is_valid()), _NOT_A_NUMBER)
            return pa.nulls(len(cells), pa.float64())
        sound = pc.less_equal(pc.abs(numbers), limits.LARGEST_NUMBER)
        if sound.false_count:
            column.refuse(mask(pc.is_inf(numbers)), "{value} is infinite. Correct it, or blank it.")
            column.refuse(
                mask(pc.greater(pc.abs(numbers), limits.LARGEST_NUMBER)),
                "{value} is beyond the limit of {limit:g}. Correct it, or blank it.",
                limit=limits.LARGEST_NUMBER,
            )
            numbers = pc.if_else(sound, numbers, None)
        return numbers

    def _from_text(self, column: Column, texts: pa.Array) -> pa.Array:
        plain = self._plain(texts)
        if plain is not None:
            return plain
        encoded = pc.dictionary_encode(texts, null_encoding="encode")
        index = encoded.indices.to_numpy()
        distinct = pc.utf8_trim_whitespace(encoded.dictionary)
        before, digits, power, percent, after = pc.extract_regex(distinct, _DRESSED).flatten()
        signs = pc.binary_join_element_wise(before, after, "")
        sound = mask(pc.match_substring_regex(signs, _SIGNS))
        sound &= mask(pc.match_substring(signs, "(")) == mask(pc.match_substring(signs, ")"))
        fits = {mark: sound & _fits(digits, mark) for mark in _WRITTEN_WITH}
        column.refuse(
            (~(fits["."] | fits[","] | mask(_is_missing(distinct))))[index], _NOT_A_NUMBER
        )

        mark = self._settle(column, distinct, digits, fits, index)
        column.refuse(
            ((fits["."] | fits[","]) & ~fits[mark])[index],
            "{value} does not have the decimal mark {mark}, as other numbers do. "
            "Write all numbers in one way.",
            mark=quoted(mark),
        )
        bare = pc.replace_substring_regex(digits, rf"[^\d{mark}]", "")
        scale = pc.if_else(pc.equal(percent, ""), power, self._percent)
        column.refuse(
            (mask(pc.not_equal(percent, "")) & mask(pc.not_equal(power, "")))[index], _NOT_A_NUMBER
        )
        bare = pc.binary_join_element_wise(pc.replace_substring(bare, ",", "."), scale, "")
        numbers = pc.if_else(fits[mark], bare, None).cast(pa.float64())
        negative = pc.match_substring_regex(signs, "[-−(]")
        return pc.if_else(negative, pc.negate(numbers), numbers).take(encoded.indices)

    def _plain(self, texts: pa.Array) -> pa.Array | None:
        """The numbers, if they are bare and their decimal mark is sure."""
        convention = self.convention
        if convention.possible == {","} and not _has_point(texts):
            commas = pc.if_else(pc.equal(texts, ","), "?", texts)  # a lone one is no SAS blank
            return _cast(pc.replace_substring(commas, ",", "."))
        numbers = _cast(texts)
        if numbers is None:
            return None
        if convention.possible == {"."} or not _has_point(texts):
            return numbers
        sample = pc.utf8_ltrim(texts[:1000], "+-")
        if (_fits(sample, ".") & ~_fits(sample, ",")).any():
            convention.narrow({"."})
        return numbers if convention.possible == {"."} else None

    def _settle(
        self,
        column: Column,
        distinct: pa.Array,
        digits: pa.Array,
        fits: dict[str, Mask],
        index: np.ndarray,
    ) -> str:
        """The decimal mark to read this batch with. If that is a guess, a doubt is recorded."""
        convention = self.convention
        telling = fits["."] != fits[","]
        if telling.any():
            convention.narrow({"." if fits["."][telling.argmax()] else ","})
        either = fits["."] & fits[","]
        marked = {mark: either & mask(pc.match_substring(digits, mark)) for mark in ".,"}
        if self._decimal and marked[self._decimal].any():
            convention.narrow({self._decimal})
        elif not self._decimal and marked[","].any():
            convention.last_resort = None
        either = marked["."] | marked[","]
        if len(convention.possible) > 1 and either.any() and not convention.doubt:
            row = int(either[index].argmax())
            values = {"value": quoted(distinct[int(index[row])])}
            convention.doubt = Doubt(_UNSETTLED, int(column.lines[row]), column.name, values)
        return max(convention.possible)


def _cast(texts: pa.Array) -> pa.Array | None:
    with suppress(pa.ArrowInvalid):
        texts[:100].cast(pa.float64())  # a cast that fails is slow to say so
        return texts.cast(pa.float64())
    with suppress(pa.ArrowInvalid):
        texts = pc.utf8_trim_whitespace(texts)
        texts = pc.if_else(pc.is_in(texts, pa.array(_USUAL_MISSING)), None, texts)
        texts[:100].cast(pa.float64())
        return texts.cast(pa.float64())
    return None


def _has_point(texts: pa.Array) -> bool:
    return bool((rows.text_bytes(texts)[1] == ord(".")).any())


def _fits(digits: pa.Array, mark: str) -> Mask:
    return mask(pc.match_substring_regex(digits, _WRITTEN_WITH[mark]))
