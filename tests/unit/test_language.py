import io
import subprocess
from string import Formatter

import pytest
from pypdf import PdfReader

from monitor.errors import MonitorError
from monitor.language import _, ngettext, speaking
from monitor.locale import update
from monitor.report import pdf
from tests.unit.report import examples
from tests.unit.report.test_governance import governed
from tests.unit.report.test_ridge_cards import found, loans  # noqa: F401 (fixtures)


def placeholders(text):
    return {(name, form) for _text, name, form, _how in Formatter().parse(text) if name is not None}


def test_every_message_is_translated_with_the_same_placeholders():
    messages = [message for message in update.merged() if message.id]
    assert len(messages) > 800
    assert {"templates/email/letter.txt", "templates/report/front.html"} <= {
        file for message in messages for file, _line in message.locations
    }
    faulty = []
    for message in messages:
        english = message.id[1] if message.pluralizable else message.id
        chinese = message.string[0] if message.pluralizable else message.string
        if message.fuzzy or not chinese or placeholders(chinese) != placeholders(english):
            faulty.append(english)
    assert not faulty, "Run `python -m monitor.locale.update`, and translate these in zh.po"


def test_a_language_lasts_as_long_as_its_block():
    with speaking("zh"):
        assert _("Bad rate") == "坏账率"
        assert {ngettext("{count} model", "{count} models", n) for n in (1, 2)} == {
            "{count} 个模型"
        }
        with speaking("en"):
            assert _("Bad rate") == "Bad rate"
    assert _("Bad rate") == "Bad rate"


def in_chinese(evaluation):
    about = evaluation.about.model_copy(update={"language": "zh"})
    return evaluation.model_copy(update={"about": about})


def test_page_one_stays_one_page_in_chinese(found):  # noqa: F811
    if not subprocess.run(["fc-list", ":lang=zh"], capture_output=True, check=True).stdout:
        pytest.skip("this machine has no Chinese font")
    crowded = governed(examples.crowded("险", 8))
    ridge = found.ridges[0].model_copy(update={"words": "险" * 300})
    lights = crowded.lights | {"early": "red", "segments": "red"}
    full = crowded.model_copy(update={"ridges": [ridge], "lights": lights})
    report = PdfReader(io.BytesIO(pdf.render(in_chinese(full))))
    assert "".join(report.pages[0].extract_text().split()).count("见第1节") == 4


def test_with_no_chinese_font_the_error_names_the_package(tmp_path, monkeypatch):
    fonts = pdf.resources.folder("templates") / "report" / "fonts"
    settings = f"<fontconfig><dir>{fonts}</dir><cachedir>{tmp_path}</cachedir></fontconfig>"
    (tmp_path / "fonts.conf").write_text(settings)
    monkeypatch.setenv("FONTCONFIG_FILE", str(tmp_path / "fonts.conf"))
    bare = examples.evaluation({}, terrains=[], performance=None, stability=None, trend=[])
    with pytest.raises(MonitorError, match="fonts-wqy-microhei"):
        pdf.render(in_chinese(bare))
