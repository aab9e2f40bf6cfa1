"""A text file's bytes as blocks of whole lines of UTF-8, however it is packed and encoded."""

import codecs
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import IO

import numpy as np

from monitor.intake import limits
from monitor.intake.layout import NO_DATA
from monitor.intake.problems import Problems

BLOCK_BYTES = 4 << 20

_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_NOT_TEXT = (
    "this is not text in {encoding}. Save it as CSV in UTF-8, or name its encoding in the "
    'model file, such as [input] encoding = "gb18030".'
)


def line_count(block: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))


@dataclass(frozen=True)
class TextFile:
    open: Callable[[], IO[bytes]]
    packed_bytes: int
    encoding: str | None
    problems: Problems

    def blocks(self) -> Iterator[tuple[int, bytes]]:
        """Each block, with the number of its first line. Each ends with a line feed."""
        line, rest, old_mac = 1, b"", None
        for block in self._decoded():
            if old_mac is None:
                old_mac = b"\n" not in block
            block = rest + (block.replace(b"\r", b"\n") if old_mac else block)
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
            yield line, rest + b"\n"

    def _decoded(self) -> Iterator[bytes]:
        decoder, encoding = None, self.encoding
        for block in self._unpacked():
            if not decoder and block.isascii() and b"\0" not in block and not encoding:
                yield block  # ASCII says nothing yet about the encoding
                continue
            try:
                if not decoder:
                    if not encoding or block.startswith(_MARKS):
                        encoding = self._encoding_of(block)
                    decoder = codecs.getincrementaldecoder(encoding)()
                text = decoder.decode(block, final=not block)
            except UnicodeError as error:
                raise self.problems.fatal(_NOT_TEXT, encoding=encoding) from error
            if "\0" in text:
                raise self.problems.fatal(_NOT_TEXT, encoding=encoding)
            yield text.replace("\ufeff", "").encode()

    def _encoding_of(self, block: bytes) -> str:
        from charset_normalizer import from_bytes

        if b"\0" in block:
            sample, choices = (
                block[: min(len(block) // 2 * 2, 256)],
                ["utf_16", "utf_16_le", "utf_16_be"],
            )
        else:
            telling = (line for line in block.split(b"\n") if not line.isascii())
            sample, choices = b"\n".join(islice(telling, 200)), ["utf_8", "gb18030", "cp1252"]
        best = from_bytes(sample, cp_isolation=choices, threshold=1).best()
        if best is None:
            raise self.problems.fatal(_NOT_TEXT, encoding="a usual encoding")
        return best.encoding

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
