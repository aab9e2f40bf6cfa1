import hashlib
import io
import json
from datetime import date

import pytest
from pypdf import PdfReader

from monitor.errors import InputError
from monitor.jobs import registry
from monitor.jobs.committee import gather
from monitor.jobs.governance import findings
from monitor.report import committee
from tests import books, people
from tests.service import Service

pytest_plugins = ["tests.service"]
pytestmark = pytest.mark.usefixtures("cheap_reports")


def lender(database, folder, name, loans=None, run=True, **changes):
    service = Service(database, folder, name=name, outcome=None, **changes).on("2024-07-05")
    if loans is not None:
        service.load(loans)
        if run:
            service.run()
    return service


def test_one_pdf_tells_of_every_model(database, tmp_path, cli):
    people.hire(database)
    sound = lender(database, tmp_path, "auto", books.loans(2000), owner="<b>Motor</b>", tier="1")
    shifted = lender(database, tmp_path, "loans", books.loans(800))
    shifted.load(books.loans(800, shift=1))
    shifted.run()
    people.govern(shifted)
    lender(database, tmp_path, "late", books.loans(200), run=False)
    lender(
        database,
        tmp_path,
        "later",
        books.loans(200, "2024-07").assign(date="2024-07-01"),
        run=False,
    )
    late = sound.name, "Document it", "Ann", "low", date(2024, 8, 1)
    people.act(sound, "ana", findings.add, *late, on="2024-07-05")

    cli("committee", "-o", "all.pdf")
    report = PdfReader(io.BytesIO((tmp_path / "all.pdf").read_bytes()))
    text = " ".join(" ".join(page.extract_text() for page in report.pages).split())
    said = (
        "Of 3 models, 1 is red, 1 has no result and 1 is green.",
        "Due, and with no result: late.",
        "Signed off",
        "It was due on 2024-07-05.",
        "<b>Motor</b>",
        "Not due for this month: later.",
        "1 model has an open breach",
        "2999-01-01",
        "Rebuild",
        "Document it",
        "Overdue",
    )
    place = 0
    for words in said:
        place = text.index(words, place)
    cli("report", "loans", "-o", "own.pdf")
    digest = hashlib.sha256((tmp_path / "own.pdf").read_bytes()).hexdigest()
    assert f"loans2{digest}" in text.replace(" ", "")
    entries = json.loads(report.attachments["committee-2024-06.json"][0])["entries"]
    assert [entry["model"] for entry in entries] == ["auto", "late", "later", "loans"]


def test_a_model_that_nobody_feeds_rules_out_green(database, tmp_path):
    lender(database, tmp_path, "auto", books.loans(2000))
    lender(database, tmp_path, "unfed")
    with database.session() as session:
        registry.add(session, books.model(name="added-since"))
    due = [entry for entry in gather(database, None, None).entries if entry.due_day]
    assert committee.verdict(due) == (
        "insufficient",
        "Of 2 models, 1 has no result and 1 is green.",
    )


def test_with_nothing_to_tell_there_is_no_pdf(database, tmp_path):
    with pytest.raises(InputError, match="No model has a result"):
        gather(database, None, None)
    lender(database, tmp_path, "auto", books.loans(200))
    with pytest.raises(InputError, match="No model was due or run for 2020-01"):
        gather(database, "2020-01", None)
