"""A region in words, in SQL and as a pandas query. Users' names and categories stay text."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal

from monitor import categories
from monitor.analysis.ridges.regions import Region, key_of
from monitor.language import _
from monitor.result.ridges import Condition, Rule

NAMED_CATEGORIES = 6
_SIGNS = {"above": ">", "at_least": ">=", "below": "<", "at_most": "<="}


def rule(region: Region, spellings: Mapping[str, Iterable[str]]) -> Rule:
    """`spellings` are the texts seen in each categorical field."""
    spelled = [_spelled(c, spellings.get(key_of(c), ())) for c in region]
    return Rule(
        words=words(region),
        sql=_join(spelled, _sql, " AND ", " OR "),
        pandas=_join(spelled, _pandas, " and ", " or "),
        conditions=spelled,
    )


def _spelled(condition: Condition, seen: Iterable[str]) -> Condition:
    found: dict[str, set[str]] = {categories.key(name): set() for name in condition.categories}
    for text in seen:
        found.get(categories.key(text), set()).add(text)
    listed = [sorted(found[categories.key(name)]) or [name] for name in condition.categories]
    return condition.model_copy(update={"spellings": tuple(t for texts in listed for t in texts)})


def _join(
    region: Sequence[Condition], options: Callable[[Condition], list[str]], both: str, either: str
) -> str:
    parts = map(options, region)
    return both.join(part[0] if len(part) == 1 else f"({either.join(part)})" for part in parts)


def _number(value: float, grouping: str = "") -> str:
    """Every digit that it has, and no exponent."""
    return format(Decimal(repr(value + 0.0)).normalize(), f"{grouping}f")


def _limits(condition: Condition) -> list[tuple[str, float]]:
    limits = [(sign, getattr(condition, name)) for name, sign in _SIGNS.items()]
    return [(sign, limit) for sign, limit in limits if limit is not None]


def _comparisons(condition: Condition, column: str, unequal: str) -> list[str]:
    tests = [*_limits(condition), *((unequal, code) for code in condition.excluded)]
    return [f"{column} {sign} {_number(value)}" for sign, value in tests]


def _sql(condition: Condition) -> list[str]:
    column, options = '"' + condition.feature.replace('"', '""') + '"', []
    if condition.has_range:
        options.append(
            " AND ".join(_comparisons(condition, column, "<>")) or f"{column} IS NOT NULL"
        )
    listed = [_number(value) for value in condition.values]
    listed += ["'" + text.replace("'", "''") + "'" for text in condition.spellings]
    if listed:
        options.append(f"{column} IN ({', '.join(listed)})")
    if condition.missing:
        options.append(f"{column} IS NULL")
        if condition.kind == "categorical":
            options.append(f"TRIM(CAST({column} AS VARCHAR(4000))) = ''")
    return options


def _pandas(condition: Condition) -> list[str]:
    column, options = "`" + condition.feature.replace("`", "``") + "`", []
    if condition.has_range:
        tests = _comparisons(condition, column, "!=")
        options.append(" and ".join(tests if _limits(condition) else [*tests, f"{column}.notna()"]))
    listed = [_number(value) for value in condition.values]
    for text in condition.spellings:
        listed += _python_literals(text)
    if listed:
        options.append(f"{column}.isin([{', '.join(dict.fromkeys(listed))}])")
    if condition.missing:
        options.append(f"{column}.isna()")
        if condition.kind == "categorical":
            options.append(f"{column}.astype('string').fillna('').str.strip().eq('')")
    return options


def _python_literals(text: str) -> list[str]:
    """The text, and the number or flag that pandas would have read it as."""
    # pandas looks for quotes and backticks before Python parses the query.
    escaped = (f"\\U{ord(c):08x}" if c in "\\'\"`" or not c.isprintable() else c for c in text)
    literals = [f"'{''.join(escaped)}'"]
    if re.fullmatch(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?", text.strip()):
        literals.append(text.strip())
    if text.lower() in ("true", "false"):
        literals.append(text.title())
    return literals


def words(region: Region) -> str:
    options = [_words(condition) for condition in region]
    parts = [_(" or ").join(part) for part in options]
    if len(parts) > 1:
        bracketed = _("({text})")
        parts = [
            bracketed.format(text=p) if len(o) > 1 else p
            for p, o in zip(parts, options, strict=True)
        ]
    return _(" and ").join(parts)


def _words(condition: Condition) -> list[str]:
    options = [_range_words(condition)] if condition.has_range else []
    listed = [*(_number(value, ",") for value in condition.values), *condition.categories]
    if len(listed) > NAMED_CATEGORIES:
        more = _("{count} more").format(count=len(listed) - NAMED_CATEGORIES + 1)
        listed = [*listed[: NAMED_CATEGORIES - 1], more]
    if listed:
        form = _("{feature} is {values}") if len(listed) == 1 else _("{feature} is one of {values}")
        options.append(form.format(feature=condition.feature, values=_(", ").join(listed)))
    if condition.missing:
        options.append(_("{feature} is missing").format(feature=condition.feature))
    return options


def _range_words(condition: Condition) -> str:
    limits = _limits(condition)
    form = {
        "": _("{feature} is given"),
        ">": _("{feature} is over {low}"),
        ">=": _("{feature} is {low} or more"),
        "<": _("{feature} is under {high}"),
        "<=": _("{feature} is {high} or less"),
        "> <": _("{feature} is over {low} but under {high}"),
        "> <=": _("{feature} is over {low}, up to {high}"),
        ">= <": _("{feature} is {low} or more but under {high}"),
        ">= <=": _("{feature} is from {low} to {high}"),
    }[" ".join(sign for sign, _limit in limits)]
    texts = [_number(limit, ",") for _sign, limit in limits] or [""]
    if len(texts) == 2 and texts[0] == texts[1]:
        form = _("{feature} is {low}")
    return form.format(feature=condition.feature, low=texts[0], high=texts[-1])
