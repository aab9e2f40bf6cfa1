"""The language of results, reports and emails. Text that readers see passes through `_`."""

import gettext
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from io import BytesIO
from pathlib import Path

_ENGLISH = gettext.NullTranslations()
_catalogue: ContextVar[gettext.NullTranslations] = ContextVar("catalogue", default=_ENGLISH)


def _(message: str) -> str:
    return _catalogue.get().gettext(message)


def ngettext(singular: str, plural: str, count: int) -> str:
    return _catalogue.get().ngettext(singular, plural, count)


@contextmanager
def speaking(language: str) -> Iterator[None]:
    token = _catalogue.set(_ENGLISH if language == "en" else _translations(language))
    try:
        yield
    finally:
        _catalogue.reset(token)


@cache
def _translations(language: str) -> gettext.GNUTranslations:
    """Compiled in memory, so that there is no .mo file to go stale."""
    from babel.messages.mofile import write_mo
    from babel.messages.pofile import read_po

    compiled = BytesIO()
    with (Path(__file__).with_name("locale") / f"{language}.po").open("rb") as source:
        write_mo(compiled, read_po(source, abort_invalid=True))
    compiled.seek(0)
    return gettext.GNUTranslations(compiled)
