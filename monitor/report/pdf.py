"""A result as an archival PDF."""

import logging
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from io import StringIO
from typing import Any, TypeVar

from monitor import resources
from monitor.errors import MonitorError
from monitor.report import html
from monitor.result import Evaluation
from monitor.result.part import Part

_Data = TypeVar("_Data", bound=Part)
TIGHTEST = 3  # the last of the settings in front.html
# WeasyPrint makes a box for each of these spaces, only to drop it.
_IDLE_SPACE = re.compile(r"\s+(?=</?(?:t[dhr]|table|tbody|thead|div|p|figure|h\d)\b)")


def render(evaluation: Evaluation) -> bytes:
    press = Press()

    def page(shown: Evaluation) -> str:
        fitting = (n for n in range(TIGHTEST) if press.fits_one_page(html.page_one(shown, n)))
        return html.document(shown, next(fitting, TIGHTEST))

    return press.archival(evaluation, page, f"{evaluation.model}-{evaluation.month}.json")


class Press:
    """The report's fonts and stylesheet, loaded for one PDF."""

    def __init__(self) -> None:
        self._weasyprint = weasyprint = _weasyprint()
        self._fonts = weasyprint.text.fonts.FontConfiguration()
        # Only our own stylesheet may read files, for the fonts beside it. A page reads nothing.
        self._stylesheet = weasyprint.CSS(
            filename=resources.folder("templates") / "report" / "report.css",
            font_config=self._fonts,
            url_fetcher=weasyprint.URLFetcher(allowed_protocols={"file"}, fail_on_errors=True),
        )

    def archival(self, data: _Data, page: Callable[[_Data], str], name: str) -> bytes:
        """A4, PDF/A-3b, with the data attached as JSON under this name."""
        attached = data.model_dump_json()
        pdf, undrawn = self._typeset(page(data), attached, name)
        if undrawn and not any(character.isalpha() for character in undrawn):
            # A stray symbol in a category must not cost the committee its report.
            spelled = {ord(character): f"[U+{ord(character):04X}]" for character in undrawn}
            shown = data.model_validate_json(attached.translate(spelled))
            pdf, undrawn = self._typeset(page(shown), attached, name)
        if undrawn:
            raise MonitorError(
                f"No font on this machine can draw {''.join(sorted(undrawn)[:10])!r}, so the "
                "report would show boxes. Install one and try again. On Debian or Ubuntu: "
                "apt install fonts-wqy-microhei for Chinese, or fonts-noto-core for other scripts."
            )
        return pdf

    def fits_one_page(self, page: str) -> bool:
        return len(self._lay_out(page).pages) == 1

    def _typeset(self, page: str, attached: str, name: str) -> tuple[bytes, set[str]]:
        """The PDF, and the characters in it that no font has."""
        result = self._weasyprint.Attachment(
            string=attached,
            name=name,
            description="The result from which this report was made",
            relationship="Data",
        )
        options = {"pdf_variant": "pdf/a-3b", "attachments": [result]}
        with _no_lost_charts():
            document = self._lay_out(page, **options)
            pdf: bytes = document.write_pdf(**options)
        return pdf, {chr(code) for font in document.fonts.values() for code in font.missing}

    def _lay_out(self, page: str, **options: object) -> Any:
        fetcher = self._weasyprint.URLFetcher(allowed_protocols={"data"}, fail_on_errors=True)
        parsed = self._weasyprint.HTML(string=_IDLE_SPACE.sub("", page), url_fetcher=fetcher)
        return parsed.render(font_config=self._fonts, stylesheets=[self._stylesheet], **options)


def _weasyprint() -> Any:
    try:
        # Its own advice goes to standard output, which may be holding JSON.
        with redirect_stdout(StringIO()):
            import weasyprint
    except OSError as error:
        raise MonitorError(
            "A PDF needs the Pango library, which could not be loaded. On Debian or Ubuntu: "
            "apt install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0. "
            "On macOS: brew install pango."
        ) from error
    return weasyprint


class _Errors(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.ERROR)
        self.thread = threading.get_ident()
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self.thread:
            self.messages.append(record.getMessage())


@contextmanager
def _no_lost_charts() -> Iterator[None]:
    """WeasyPrint only logs a picture that it cannot draw, and leaves a hole in the page."""
    logger, errors = logging.getLogger("weasyprint"), _Errors()
    logger.addHandler(errors)
    try:
        yield
    finally:
        logger.removeHandler(errors)
    if errors.messages:
        raise MonitorError(f"The report could not be drawn: {errors.messages[0]:.200}")
