"""Calendar months, written `YYYY-MM` so that they sort as text."""

import re
from collections.abc import Collection, Sequence
from datetime import date

from monitor.errors import InputError
from monitor.language import _


def parse(text: str) -> str:
    if not re.fullmatch(r"[12][0-9]{3}-(0[1-9]|1[0-2])", text):
        raise InputError(f"{text!r} is not a month. Write it as YYYY-MM, such as 2025-06.")
    return text


def parse_day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise InputError(f"{text!r} is not a day. Write it as YYYY-MM-DD.") from None


def of(day: date) -> str:
    return f"{day.year:04}-{day.month:02}"


def first_day(month: str) -> date:
    return date(int(month[:4]), int(month[5:]), 1)


def shift(month: str, by: int) -> str:
    year, index = divmod(int(month[:4]) * 12 + int(month[5:]) - 1 + by, 12)
    return f"{year:04}-{index + 1:02}"


def between(first: str, last: str) -> list[str]:
    """Every month from `first` to `last`, both included."""
    count = (int(last[:4]) - int(first[:4])) * 12 + int(last[5:]) - int(first[5:]) + 1
    return [shift(first, step) for step in range(count)]


def latest_finished(with_loans: Collection[str], today: date, owner: str) -> str:
    finished = [month for month in with_loans if month < of(today)]
    if not finished:
        found = "only loans of this month, which is not over" if with_loans else "no loans"
        raise InputError(f"{owner} has {found}. To evaluate a month anyway, name it with --month.")
    return max(finished)


def span(months: Sequence[str]) -> str:
    """Sorted months in a few words: `2025-06`, or `2025-04 to 2025-06`."""
    if len(months) == 1:
        return months[0]
    return _("{first} to {last}").format(first=months[0], last=months[-1])
