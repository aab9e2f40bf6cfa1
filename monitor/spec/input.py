"""`[input]`: what a file cannot show by itself."""

import codecs
import re
from datetime import UTC, datetime
from typing import Literal

from pydantic import field_validator

from monitor.spec.section import Section


class Input(Section):
    date_format: str | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    sheet: str | None = None

    @field_validator("date_format")
    @classmethod
    def _gives_a_month(cls, form: str | None) -> str | None:
        if form is None:
            return None
        day = datetime(2014, 10, 15, tzinfo=UTC)
        try:
            read = datetime.strptime(day.strftime(form), form)
        except (ValueError, re.error):
            read = datetime.min
        if (read.year, read.month) != (day.year, day.month):
            raise ValueError(f'{form!r} must give a year and a month, as "%d/%m/%Y" or "%b-%y" do')
        return form

    @field_validator("encoding")
    @classmethod
    def _is_known(cls, encoding: str | None) -> str | None:
        if encoding is None:
            return None
        try:
            "".encode(encoding)  # refuses codecs that are not for text, such as zlib
            return codecs.lookup(encoding).name
        except LookupError:
            raise ValueError(f"{encoding!r} is not an encoding; try utf-8 or gb18030") from None
