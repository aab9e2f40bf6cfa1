"""Drafts a commented model file from a file of scored loans."""

import json
import re
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from monitor.intake import draft_columns, sources
from monitor.intake.draft_columns import Profile
from monitor.intake.draft_roles import Roles, is_blank, meaning
from monitor.spec.input import Input

OPEN = "FILL IN"


@dataclass(frozen=True)
class Draft:
    text: str
    left_out: dict[str, list[str]]  # columns, by reason
    open_keys: list[str]  # those that must be filled in before the model file passes


def draft(
    path: Path,
    *,
    today: date,
    window_months: Callable[[], int | None] = lambda: None,
    settings: Input | None = None,
) -> Draft:
    """`window_months` is asked only if the file has outcomes; None leaves it to be filled in."""
    settings = settings or Input()
    columns = draft_columns.profiles(sources.open_table(path, settings, (), None), today)
    roles = Roles(columns)
    name = re.sub(r"[^\w-]+", "-", path.name.partition(".")[0]).strip("-")
    name = name.encode()[:50].decode(errors="ignore") or "model"
    sections = [_top(name, roles), _columns(roles), _scale(roles), _features(roles)]
    if roles.outcome:
        table = sources.open_table(path, settings, (), None)
        statuses = draft_columns.spellings(table, roles.outcome.place)
        sections.append(_outcome(roles, roles.outcome, statuses, window_months()))
    else:
        sections.append(_note("No outcome column was found, so only stability is monitored."))
    sections.append(_input(roles, settings))
    text = "\n\n".join(filter(None, ("\n".join(lines) for lines in sections))) + "\n"
    return Draft(text, roles.left_out, re.findall(rf'(?m)^(?:# )?(\w+) = \[?"{OPEN}"', text))


def _value(value: object) -> str:
    """JSON's strings, numbers and lists are TOML's too."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")


def _line(key: str, value: object, comment: str = "") -> str:
    line = f"{key} = {_value(value)}"
    if isinstance(value, list) and len(line) > 100:
        line = "\n".join([f"{key} = [", *(f"    {_value(item)}," for item in value), "]"])
    return f"{line}  # {comment}" if comment else line


def _note(text: str) -> Iterator[str]:
    yield from textwrap.wrap(text, 100, initial_indent="# ", subsequent_indent="# ")


def _role(key: str, column: Profile | None, comment: str) -> Iterator[str]:
    if column:
        yield _line(key, column.name, comment)


def _required(key: str, column: Profile | None, comment: str) -> str:
    # Any text would pass as a column's name, so an unknown one is commented out.
    return _line(key, column.name, comment) if column else "# " + _line(key, OPEN, comment)


def _top(name: str, roles: Roles) -> Iterator[str]:
    yield from _note("A draft, guessed from the names and values in one file. Check each line.")
    yield _line("name", name)
    if roles.recurring:
        yield _line("kind", "behaviour", "each id is there once a month")


def _columns(roles: Roles) -> Iterator[str]:
    yield "[columns]"
    yield _required("id", roles.id, "what identifies a loan")
    yield _required("date", roles.date, "when it was scored; only a baseline may lack it")
    if roles.pd or not roles.score:
        yield _required("pd", roles.pd, "probability of default, 0 to 1; for points, use score")
    yield from _role("score", roles.score, "points")
    yield from _role("exposure", roles.exposure, "the amount at risk")
    yield from _role("weight", roles.weight, "how many loans a row stands for")


def _scale(roles: Roles) -> Iterator[str]:
    if roles.score:
        direction = roles.higher_is()
        yield "[scale]"
        comment = (
            "as the data shows" if direction else '"safer" or "riskier"; the data does not say'
        )
        yield _line("higher_is", direction or OPEN, comment)
        if not roles.pd and direction != "riskier":
            yield from _note("To test calibration too, give the scale that turns points into a PD:")
            yield from ("# base_score = 600", "# good_to_bad_odds = 50", "# pdo = 20")


def _features(roles: Roles) -> Iterator[str]:
    yield "[features]"
    yield _line("numeric", [column.name for column in roles.numeric])
    yield _line("categorical", [column.name for column in roles.categorical])
    codes = [
        f"{_value(column.name)} = {_value(found)}"
        for column in roles.numeric
        if (found := column.special_codes())
    ]
    if codes:
        yield f"special = {{ {', '.join(codes)} }}  # these look like codes, not amounts"
    for reason, names in roles.left_out.items():
        yield from _note(f"Left out ({reason}): {', '.join(map(_value, names))}")


def _outcome(
    roles: Roles, column: Profile, statuses: list[str], window: int | None
) -> Iterator[str]:
    def listed(key: str | None) -> list[str | int]:
        found = [status for status in statuses if meaning(column, status) == key]
        return [int(float(s)) if re.fullmatch(r"[01](\.0)?", s) else s for s in found]

    yield "[outcome]"
    yield _line("column", column.name)
    yield from _note("For how many months after scoring does the model predict a bad? Often 12.")
    yield from _note("Write 0 if the outcomes are final, as in a back-test.")
    yield _line("window_months", OPEN if window is None else window)
    bad = listed("bad") or ([1] if listed("good") == [0] else [])
    yield _line("bad", bad or OPEN, "" if bad else 'a list, such as ["Charged Off"]')
    for key, comment in (
        ("good", "counts once seen after the window has closed"),
        ("closed", "good for ever, whenever seen"),
        ("indeterminate", "left out, and counted"),
    ):
        if listed(key):
            yield _line(key, listed(key), comment)
    unknown = [s for s in listed(None) if not (bad == [1] and is_blank(str(s)))]
    if unknown:
        yield f'# statuses = "{OPEN}": add each of these to bad, good, closed or indeterminate'
        yield from _note(", ".join(map(_value, unknown)))
    yield from _role("bad_date", roles.bad_date, "when the loan went bad")
    yield from _role("as_of", roles.as_of, "when the status was seen")


def _input(roles: Roles, settings: Input) -> Iterator[str]:
    lines = [_line(key, value) for key, value in settings.model_dump(exclude_none=True).items()]
    dates = filter(None, [roles.date, roles.bad_date, roles.as_of])
    if unclear := next((c for c in dates if c.unclear_dates or c.order.is_open), None):
        example = _value(unclear.texts.drop_null()[0].as_py())
        forms = '"%y-%b" or "%b-%y"' if unclear.unclear_dates else '"%d/%m/%Y" or "%m/%d/%Y"'
        lines.append(_line("date_format", OPEN, f"the form of {example}, such as {forms}"))
    numbers = filter(None, [roles.pd, roles.score, *roles.numeric])
    if any(column.mark.is_open for column in numbers):
        lines.append(_line("decimal", OPEN, '"." or ","; the numbers do not show which'))
    if lines:
        yield from ["[input]", *lines]
