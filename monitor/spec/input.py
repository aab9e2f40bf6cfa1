"""`[input]`: what a file cannot show by itself."""

import codecs
from typing import Literal

from pydantic import field_validator

from monitor.spec.section import Section


class Input(Section):
    date_format: str | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None

    @field_validator("encoding")
    @classmethod
    def _is_known(cls, encoding: str) -> str:
        try:
            return codecs.lookup(encoding).name
        except LookupError:
            raise ValueError(f"{encoding!r} is not an encoding; try utf-8 or gb18030") from None
