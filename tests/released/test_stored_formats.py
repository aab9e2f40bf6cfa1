"""What each released format stored must open whole, and still verify."""

from pathlib import Path

import pytest
from pypdf import PdfReader

from monitor.store import schema

BACKUPS = sorted(Path(__file__).parent.glob("*.zip"))


def test_this_revision_is_pinned():
    assert schema.revisions()[-1] in [path.stem for path in BACKUPS]


@pytest.mark.parametrize("path", BACKUPS, ids=lambda path: path.stem)
def test_it_opens_and_verifies(cli, path):
    cli("restore", path)
    cli("verify")
    assert [run["version"] for run in cli("history", "loans", "--json").json] == [1, 2]
    assert cli("show", "loans", "--json").json["performance"]["loans"] == 120
    assert "corrected loans" in cli("diff", "loans").out
    assert "no version was added" in cli("run", "loans").err
    for version in (1, 2):  # the first was stored as a PDF, and the second is rendered now
        cli("report", "loans", "--version", version, "-o", "report.pdf")
        assert f"Version {version}" in PdfReader("report.pdf").pages[0].extract_text()
