"""The encoding of a text file that does not name its own."""

import re
from itertools import islice

_WORD = re.compile(rb"(?:[\x81-\xfe]\d[\x81-\xfe]\d|[\x80-\xff][@-~\x80-\xff]?|[A-Za-z])+")
# One or two Chinese characters may also be valid UTF-8: 女 is Ů.
_TOO_LITTLE = re.compile(rb"(?:[\xc4-\xdf][\xa1-\xbf]){1,2}")
_CLEAR_LEAD = 0.1  # in the library's measure of how garbled a reading is


def encoding_of(block: bytes, wide: bool) -> str | None:
    """None unless the text leaves no doubt, since a wrong guess would pass as new categories."""
    from charset_normalizer import from_bytes

    if wide:
        sample, choices = block[: len(block) // 2 * 2][:256], ["utf_16", "utf_16_le", "utf_16_be"]
        best = from_bytes(sample, cp_isolation=choices, threshold=1).best()
        return best.encoding if best else None
    # Figures would drown the few words that tell, and the library judges a short text badly.
    lines = islice((line for line in block.splitlines() if not line.isascii()), 2000)
    words = [word for word in dict.fromkeys(_WORD.findall(b"\n".join(lines))) if not word.isascii()]
    if all(map(_TOO_LITTLE.fullmatch, words)):
        return None
    sample = b" ".join(words[:500]) + b" "
    sample *= 1 + 500 // len(sample)
    readings = from_bytes(sample, cp_isolation=["utf_8", "gb18030", "cp1252"], threshold=9)
    garbled = {reading.encoding: reading.chaos for reading in readings}
    if "utf_8" in garbled:
        return "utf_8"
    whole = [word for word in words if word.decode(errors="ignore").encode() == word]
    if 3 * sum(not _TOO_LITTLE.fullmatch(word) for word in whole) >= len(words):
        return None  # UTF-8 that is damaged, or joined to another file
    likely = [name for name in garbled if garbled[name] < min(garbled.values()) + _CLEAR_LEAD]
    return likely[0] if len(likely) == 1 else None
