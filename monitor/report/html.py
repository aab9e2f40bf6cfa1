"""A result as HTML."""

from monitor.language import speaking
from monitor.report.templating import environment
from monitor.result import Evaluation


def document(evaluation: Evaluation, squeeze: int = 0) -> str:
    """The whole report, without its stylesheet. Page one gets tighter with each `squeeze`."""
    return _render("report/document.html", evaluation, squeeze=squeeze, alone=False)


def page_one(evaluation: Evaluation, squeeze: int) -> str:
    return _render("report/document.html", evaluation, squeeze=squeeze, alone=True)


def notebook(evaluation: Evaluation) -> str:
    """A short summary that needs nothing from the page around it, and changes nothing there."""
    return _render("report/notebook.html", evaluation)


def _render(template: str, evaluation: Evaluation, **given: object) -> str:
    with speaking(evaluation.about.language):
        return environment().get_template(template).render(evaluation=evaluation, **given)
