"""Reads TOML into a section, and turns what is wrong with it into one plain message."""

import re
import tomllib
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from monitor.errors import InputError
from monitor.spec.section import Section, UnknownKey

S = TypeVar("S", bound=Section)

_IN_TOML_TERMS = {
    "missing": "this key is required; add it",
    "tuple_type": 'must be a list, such as ["a", "b"]',
    "model_type": "must be a table of keys",
}


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: cannot read the model file: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: a model file must be TOML text. Save it as UTF-8.") from error


def validate(section: type[S], text: str, origin: str) -> S:
    try:
        return section.model_validate(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{origin}: not valid TOML: {error}.") from error
    except ValidationError as error:
        problems = (_describe(problem, text, origin) for problem in error.errors())
        raise InputError("\n".join(dict.fromkeys(problems))) from None


def _describe(problem: ErrorDetails, text: str, origin: str) -> str:
    keys = [part for part in problem["loc"] if isinstance(part, str)]
    cause = problem.get("ctx", {}).get("error")
    if isinstance(cause, UnknownKey):
        keys.append(cause.key)
    message = _IN_TOML_TERMS.get(problem["type"]) or (
        str(cause) if cause else f"{problem['msg']}, not {problem['input']!r}"
    )
    line = _line_of(keys, text)
    place = [f"{origin}, line {line}" if line else origin, ".".join(keys)]
    return ": ".join([*filter(None, place), message.rstrip(".")]) + "."


def _line_of(keys: list[str], text: str) -> int | None:
    """Where the innermost of these nested keys is written, as far as they can be followed."""
    lines, found = text.splitlines(), None
    for key in keys:
        written = re.compile(rf'^[^#]*?(?<![\w-])"?{re.escape(key)}"?\s*[=.\]]')
        later = (n for n in range(found or 1, len(lines) + 1) if written.match(lines[n - 1]))
        found = next(later, found)
    return found
