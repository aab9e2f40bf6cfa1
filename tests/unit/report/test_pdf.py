import json
import subprocess
import sys
from io import BytesIO

import pytest
from pypdf import PdfReader

from monitor.errors import MonitorError
from monitor.report import html, pdf, sections
from monitor.report.charts.canvas import Canvas
from tests.unit.report import examples


def read(evaluation):
    return PdfReader(BytesIO(pdf.render(evaluation)))


def words(*pages):
    return " ".join(" ".join(page.extract_text().split()) for page in pages)


def brief(**changes):
    """A result with few pages, since each costs time."""
    return examples.evaluation(performance=None, terrains=[], trend=[], **changes)


@pytest.fixture(scope="module")
def report():
    return read(examples.evaluation())


def test_it_is_an_archival_a4_with_the_result_attached(report):
    assert {(round(p.mediabox.width), round(p.mediabox.height)) for p in report.pages} == {
        (595, 842)
    }
    assert (report.xmp_metadata.pdfaid_part, report.xmp_metadata.pdfaid_conformance) == ("3", "B")
    assert report.metadata.title == "Cards A-score: monitoring report, June 2025"
    assert report.metadata.author == "Retail risk"
    [attached] = report.attachments["cards-2025-06.json"]
    assert json.loads(attached) == examples.evaluation().to_dict()


def test_page_one_stands_alone(report):
    first = words(report.pages[0])
    for expected in ("Action is needed", "1,000 loans scored in 2025-06", "2024-05 to 2024-06"):
        assert expected in first
    assert "checks is in breach" not in first


def test_contents_and_bookmarks_point_to_each_section(report):
    marks = {
        mark.title: report.get_destination_page_number(mark)
        for mark in report.outline
        if not isinstance(mark, list)
    }
    contents = words(report.pages[0]).replace(" ", "")
    for section in sections.present(examples.evaluation()):
        page = marks[f"{section.number} {section.title}"]
        assert section.headline in words(report.pages[page])
        assert f"{section.number}{section.title}".replace(" ", "") in contents


def test_only_our_own_fonts_are_used(report):
    fonts = report.pages[0]["/Resources"]["/Font"].values()
    assert all("Report-S" in font["/BaseFont"] for font in fonts)


@pytest.mark.parametrize(("letters", "features"), [("W", 200), ("in", 8)])
def test_page_one_stays_one_page(letters, features):
    crowded = read(examples.crowded(letters, features))
    assert words(crowded.pages[0]).count("more: see section 1") == 4
    assert len(crowded.pages) < 18


def test_page_one_is_set_tighter_until_it_fits():
    long = " ".join(["WWWWWWWWW"] * 60)
    unsettled = [examples.check(f"{n}{long}", None, "not_due", why=f"{n}{long}") for n in (1, 2)]
    breached = [examples.check(name, 2, "red") for name in ("ks_drop", "calibration")]
    features = {f"{long}{index}": (3, "red") for index in range(12)}
    about = {
        "title": long[:42],
        "owner": long,
        "tier": long,
        "limitations": [long, f"{long[:99]} End."],
    }
    full = examples.evaluation(features, unsettled + breached, about, terrains=[])
    assert not pdf.Press().fits_one_page(html.page_one(full, 0))
    assert "End." in words(read(full).pages[0])


def test_page_one_cuts_nothing_while_it_has_room():
    why = "It could be chance. " * 12 + "More loans would settle it."
    features = {f"feature_{index}": (1, "red") for index in range(8)}
    result = brief(
        features=features, more_checks=[examples.check("ks_drop", None, "not_due", why=why)]
    )
    first = words(read(result).pages[0])
    assert why in first
    assert "more: see section 1" not in first


def test_a_symbol_that_no_font_has_is_spelled_out():
    evaluation = brief(features={"a\U0010fffdb": (0.3, "red")})
    report = read(evaluation)
    assert "U+10FFFD" in words(*report.pages)
    assert json.loads(report.attachments["cards-2025-06.json"][0]) == evaluation.to_dict()


def test_chinese_is_drawn_or_refused_by_name(tmp_path, monkeypatch):
    evaluation = brief(features={"年收入": (0.3, "red")})
    (tmp_path / "fonts.conf").write_text(
        "<fontconfig><dir>{}</dir><cachedir>{}</cachedir></fontconfig>".format(
            pdf.resources.folder("templates") / "report" / "fonts", tmp_path
        )
    )
    with monkeypatch.context() as patch:
        patch.setenv("FONTCONFIG_FILE", str(tmp_path / "fonts.conf"))
        with pytest.raises(MonitorError, match=r"年.*fonts-wqy-microhei"):
            pdf.render(evaluation)
    if not subprocess.run(["fc-list", ":lang=zh"], capture_output=True, check=True).stdout:
        pytest.skip("this machine has no Chinese font")
    assert "年收入" in words(read(evaluation).pages[0])


def test_a_chart_that_cannot_be_drawn_is_an_error(monkeypatch):
    monkeypatch.setattr(Canvas, "uri", lambda self: "data:image/svg+xml,<svg")
    with pytest.raises(MonitorError, match="could not be drawn"):
        pdf.render(brief(features={}))


def test_a_page_can_read_no_file(tmp_path, monkeypatch):
    (tmp_path / "a.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg"/>')
    page = f'<img src="{(tmp_path / "a.svg").as_uri()}">'
    monkeypatch.setattr(html, "document", lambda evaluation, squeeze: page)
    with pytest.raises(BaseException, match=r"a\.svg"):
        pdf.render(brief())


def test_a_missing_pango_names_the_packages(monkeypatch, tmp_path, capsys):
    (tmp_path / "weasyprint.py").write_text("print('advice'); raise OSError('no pango')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "weasyprint", raising=False)
    with pytest.raises(MonitorError, match=r"libpango-1\.0-0"):
        pdf.render(brief())
    assert not capsys.readouterr().out
