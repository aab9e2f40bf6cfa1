"""When two spellings are one category, status or column name."""

import re
import unicodedata

_WHOLE_NUMBER = re.compile(r"(-?[0-9]+)[.,]0{1,2}|(-?[0-9]+)\.0+")


def key(spelling: object) -> str:
    """The form in which spellings are compared; empty for a blank.

    Case and stray spaces are ignored, and `36.0` is `36`. Leading zeros are kept: `07` and `7`
    may be two branches. Stored row hashes depend on this, so it must not change.
    """
    text = " ".join(unicodedata.normalize("NFC", str(spelling)).split()).casefold()
    whole = _WHOLE_NUMBER.fullmatch(text)
    return (whole[1] or whole[2]) if whole else text
