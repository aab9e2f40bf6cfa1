"""What page one and the checks say of changes, acceptances and findings."""

from io import BytesIO

from pypdf import PdfReader

from monitor.report import governance, html, pdf
from monitor.result.record import Record
from tests.unit.report import examples
from tests.unit.report.test_html import text

NOW = "2025-07-05T00:00:00Z"


def governed(evaluation, kinds=("baseline", "model_file"), automatic=False):
    """With these changes, an overdue finding, and every breach accepted."""
    change = {"version": 2, "reason": "Policy", "made_at": NOW, "automatic": automatic}
    people = {"proposed_by": "ana", "approved_by": "ben"}
    accepted = {"until": "2025-12-31", "accepted_by": "ben", "comment": "Planned"}
    finding = {"number": 1, "title": "Rebuild", "owner": "ana", "severity": "high"}
    record = Record(
        **dict.fromkeys(("created_by", "model_sha256", "loans_digest", "cohorts_digest"), "a"),
        **dict.fromkeys(("model_version", "baseline_version", "last_load"), 2),
        created_at=NOW,
        earlier_runs={},
        changes=[],
        governance={
            "changes": [change | people | {"kind": kind} for kind in kinds],
            "accepted": [
                breach.model_dump(include={"name", "subject", "since", "level"}) | accepted
                for breach in evaluation.breaches
            ],
            "findings": [
                finding | {"original_due": "2025-01-31", "due": "2025-06-30", "overdue": True}
            ],
        },
    )
    return evaluation.model_copy(update={"record": record})


def test_an_accepted_breach_is_marked_and_keeps_its_light():
    front, rest = html.document(governed(examples.evaluation(terrains=[]))).split("<nav>")
    assert "accepted Red PSI of term" in text(front)
    assert "The baseline was changed. The model file was changed." in text(front)
    assert "1 finding is overdue. 1 breach is accepted." in text(front)
    assert "PSI of term Red 0.310 New Accepted until 2025-12-31" in text(rest)


def test_a_check_that_is_green_by_its_own_figure_is_not_called_accepted():
    evaluation = governed(examples.evaluation())
    [breach], green = evaluation.breaches, evaluation.checks[0]
    assert governance.acceptance(evaluation, breach, None)
    assert not governance.acceptance(evaluation, breach, green)


def test_a_baseline_whose_outcomes_came_in_is_not_called_changed():
    evaluation = governed(examples.evaluation({}), ["baseline"], automatic=True)
    assert governance.notices(evaluation) == ["1 finding is overdue."]


def test_page_one_holds_them_at_its_fullest():
    page = PdfReader(BytesIO(pdf.render(governed(examples.crowded("W", 8))))).pages[0]
    first = " ".join(page.extract_text().split())
    assert "is overdue" in first and first.count("more: see section 1") == 4
