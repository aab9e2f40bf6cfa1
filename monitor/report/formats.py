"""Numbers and names as a reader sees them. A figure that does not exist is a dash."""

import re
from collections.abc import Sequence
from unicodedata import east_asian_width

from monitor.language import _

ABSENT = "–"
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ufffe\uffff]")


def number(value: float | None, places: int = 0, signed: bool = False) -> str:
    if value is None:
        return ABSENT
    sign = "+" if signed and round(value, places) else ""
    return f"{value:{sign}z,.{places}f}".replace("-", "−")


def expected(bads: float | None) -> str:
    return number(bads, 1 if bads is not None and bads < 20 else 0)


def percent(share: float | None, places: int = 1, signed: bool = False) -> str:
    if share is None:
        return ABSENT
    if not signed and share > 0 and not round(share * 100, places):
        return f"<{10**-places:.{places}f}%"  # a few loans must not read as none
    return number(share * 100, places, signed) + "%"


def interval(ends: tuple[float, float] | None, places: int = 3, shares: bool = False) -> str:
    if ends is None:
        return ABSENT
    low, high = (percent(end, places) if shares else number(end, places) for end in ends)
    return _("{low} to {high}").format(low=low, high=high)


def brief(value: float) -> str:
    """A tick's label: four figures at most, as in 0.25, 695 or 42.5k."""
    for size, suffix in ((1e9, "bn"), (1e6, "m")):
        if abs(value) >= size:
            return brief(value / size) + suffix if abs(value) < 1e13 else f"{value:.2g}"
    if abs(value) >= 1e4:
        return f"{value / 1e3:.4g}k".replace("-", "−")
    return f"{value:z.4g}".replace("-", "−")


def printable(text: str) -> str:
    """Control characters have no shape, and XML forbids most of them."""
    return _CONTROLS.sub(" ", text)


def width(text: str) -> float:
    """The room that text takes, in average letters."""
    return sum(_letter_width(letter) for letter in text)


def _letter_width(letter: str) -> float:
    if east_asian_width(letter) in "WF":
        return 2
    if letter in "MWmw@%—":
        return 1.7
    return 0.6 if letter in " .,:;ijltfr()[]" else 1.25 if letter.isupper() else 1


def shorten(text: str, room: float) -> str:
    """Cut the middle out of a name, since names that are alike often differ at the end."""
    if width(text) <= room:
        return text
    start, end = _start(text, (room - 2) * 0.7), _start(text[::-1], (room - 2) * 0.3)[::-1]
    return start.rstrip("…") + "…" + end.lstrip("…")


def clip(text: str, room: float) -> str:
    """Cut the end off a sentence."""
    if width(text) <= room:
        return text
    start = _start(text, room - 2)
    whole_words = start.rpartition(" ")[0]
    return (whole_words if len(start) - len(whole_words) < 15 and whole_words else start) + "…"


def _start(text: str, room: float) -> str:
    for index, letter in enumerate(text):
        room -= _letter_width(letter)
        if room < 0:
            return text[:index]
    return text


def stopped(text: str) -> str:
    """With the language's own full stop."""
    return _("{text}.").format(text=text)


def labelled(label: str, text: str) -> str:
    return _("{label}: {text}").format(label=label, text=text) if text else label


def listing(names: Sequence[str], most: int | None = None) -> str:
    """`a`, `a and b`, `a, b and c`, or `a, b and 5 more`."""
    if most is not None and len(names) > most:
        names = [*names[:most], _("{count} more").format(count=number(len(names) - most))]
    if len(names) < 2:
        return "".join(names)
    return _("{others} and {last}").format(others=_(", ").join(names[:-1]), last=names[-1])
