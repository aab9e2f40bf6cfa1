"""One terrain on a page of its own, followed by the cards of the ridges that lie on it."""

from monitor.errors import MonitorError
from monitor.language import speaking
from monitor.report.pdf import _typeset
from monitor.report.templating import environment
from monitor.result import Evaluation


def render(evaluation: Evaluation) -> bytes:
    with speaking(evaluation.about.language):
        page = environment().get_template("report/pair.html").render(evaluation=evaluation)
    pdf, undrawn = _typeset(page, evaluation)
    if undrawn:
        raise MonitorError(
            f"No font on this machine can draw {''.join(sorted(undrawn)[:10])!r}. Install one, "
            "such as fonts-wqy-microhei for Chinese, and try again."
        )
    return pdf
