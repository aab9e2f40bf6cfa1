"""One terrain on a page of its own, followed by the cards of the ridges that lie on it."""

from monitor.language import speaking
from monitor.report import pdf
from monitor.report.templating import environment
from monitor.result import Evaluation


def render(evaluation: Evaluation) -> bytes:
    return pdf.Press().archival(evaluation, _page, f"{evaluation.model}-{evaluation.month}.json")


def _page(evaluation: Evaluation) -> str:
    with speaking(evaluation.about.language):
        return environment().get_template("report/pair.html").render(evaluation=evaluation)
