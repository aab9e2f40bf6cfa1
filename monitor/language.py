"""The language of results, reports and emails. Text that readers see passes through `_`."""

import gettext
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

_ENGLISH = gettext.NullTranslations()
_catalogue: ContextVar[gettext.NullTranslations] = ContextVar("catalogue", default=_ENGLISH)


def _(message: str) -> str:
    return _catalogue.get().gettext(message)


def ngettext(singular: str, plural: str, count: int) -> str:
    return _catalogue.get().ngettext(singular, plural, count)


@contextmanager
def speaking(language: str) -> Iterator[None]:
    locales = Path(__file__).with_name("locale")
    catalogue = (
        _ENGLISH if language == "en" else gettext.translation("monitor", locales, [language])
    )
    token = _catalogue.set(catalogue)
    try:
        yield
    finally:
        _catalogue.reset(token)
