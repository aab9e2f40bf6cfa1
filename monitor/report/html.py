"""A result as HTML."""

from monitor.language import speaking
from monitor.report.templating import environment
from monitor.result import Evaluation


def document(evaluation: Evaluation) -> str:
    """The whole report, without its stylesheet."""
    return _render("report/document.html", evaluation)


def notebook(evaluation: Evaluation) -> str:
    """A short summary that needs nothing from the page around it, and changes nothing there."""
    return _render("report/notebook.html", evaluation)


def _render(template: str, evaluation: Evaluation) -> str:
    with speaking(evaluation.about.language):
        return environment().get_template(template).render(evaluation=evaluation)
