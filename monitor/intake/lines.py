"""A text file's bytes as blocks of whole lines of UTF-8, however it is packed and encoded."""

import codecs
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import IO

import numpy as np

from monitor.intake import limits
from monitor.intake.encoding import encoding_of
from monitor.intake.layout import NO_DATA
from monitor.intake.problems import Problems

BLOCK_BYTES = 4 << 20

_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_ISO_2022 = b"\x1b$"  # its bytes may all be under 128, as may those of UTF-16
_NUL = "the line holds a NUL, so the file is damaged or is not text. Export it again as CSV UTF-8."
_NOT_TEXT = (
    "this is not text in {encoding}. Save it as CSV in UTF-8, or name its encoding in the "
    'model file, such as [input] encoding = "gb18030".'
)


def line_count(block: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))


@dataclass
class TextFile:
    open: Callable[[], IO[bytes]]
    packed_bytes: int
    encoding: str | None
    problems: Problems
    ends_in_a_line: bool = False  # with no line feed; known once the last block has been given

    def blocks(self) -> Iterator[tuple[int, bytes]]:
        """Each block, with the number of its first line. Each ends with a line feed."""
        line, rest, old_mac = 1, b"", None
        for block in self._decoded():
            if old_mac is None:
                old_mac = b"\n" not in block
            block = rest + (block.replace(b"\r", b"\n") if old_mac else block)
            if (nul := block.find(b"\0")) >= 0:
                raise self.problems.fatal(_NUL, line + line_count(block[:nul]))
            end = block.rfind(b"\n") + 1
            block, rest = block[:end], block[end:]
            count = line_count(block)
            if count > limits.SKIPPED_LINES_RUNNING:  # lines too short to hold data
                raise self.problems.fatal(NO_DATA, line, limit=limits.SKIPPED_LINES_RUNNING)
            if block:
                yield line, block
                line += count
            if len(rest) > limits.LINE_BYTES:
                raise self.problems.fatal(
                    "the line is over the limit of {limit:,} bytes. Is this a table of loans?",
                    line,
                    limit=limits.LINE_BYTES,
                )
        if rest:
            self.ends_in_a_line = True
            yield line, rest + b"\n"

    def _decoded(self) -> Iterator[bytes]:
        decoder, encoding = None, self.encoding
        for number, block in enumerate(self._unpacked()):
            # Only a file's start can show UTF-16. A NUL further on is damage.
            wide = number == 0 and (block.startswith(_MARKS) or b"\0" in block[:256])
            if not (decoder or wide) and block.isascii() and _ISO_2022 not in block:
                yield block  # ASCII says nothing yet about the encoding
                continue
            try:
                if not decoder:
                    encoding = self._encoding_of(block, wide)
                    decoder = codecs.getincrementaldecoder(encoding)()
                text = decoder.decode(block, final=not block)
            except UnicodeError as error:
                raise self.problems.fatal(_NOT_TEXT, encoding=encoding) from error
            yield text.replace("\ufeff", "").encode()

    def _encoding_of(self, block: bytes, wide: bool) -> str:
        if block.startswith((b"PK\x03\x04", b"PAR1", b"\x1f\x8b")):
            raise self.problems.fatal("only CSV and JSON Lines are read packed. Unpack it first.")
        if block.startswith(codecs.BOM_UTF8):
            return "utf_8"
        shown = encoding_of(block, wide)
        # A model's files come from several systems, and UTF-8 would pass as the named encoding.
        clear = shown == "utf_8" or block.startswith(_MARKS)
        if encoding := (shown if clear else None) or self.encoding or shown:
            return encoding
        raise self.problems.fatal(
            "this is not text, or it does not show its encoding. Save it as CSV UTF-8, or add "
            'encoding = "gb18030", "cp1252" or "utf-8" under [input] in the model file.'
        )

    def _unpacked(self) -> Iterator[bytes]:
        """Ends with an empty block, at which a decoder knows that nothing follows."""
        left = limits.unpacked_bytes(self.packed_bytes)
        with self.open() as stream:
            while block := stream.read(BLOCK_BYTES) + stream.readline(limits.LINE_BYTES):
                left -= len(block)
                if left < 0:
                    raise self.problems.fatal(
                        "it unpacks to over {limit} times its size, which is the limit. "
                        "If it does hold loans, unpack it first.",
                        limit=limits.UNPACKED_RATIO,
                    )
                yield block
        yield b""
