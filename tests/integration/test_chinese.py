"""Every name in these books is Chinese, so any English word is the product's own."""

import io
import re
from base64 import b64decode
from html import unescape
from typing import get_args

import openpyxl
import pytest

from monitor.errors import MonitorError
from monitor.export.result import xlsx
from monitor.jobs import committee as committee_job
from monitor.jobs import reporting
from monitor.report import committee, html, sections
from monitor.result import Evaluation
from monitor.store import outbox
from tests import books, chinese, people
from tests.service import COMMITTEE, OWNER, Service, text_of
from tests.web.site import Site

pytest_plugins = ["tests.service"]
pytestmark = pytest.mark.usefixtures("cheap_reports")

NAME = "消费贷"
# Terms that Chinese validators leave as they are, units, and the words of SQL.
KEPT = """PSI KS AUC ROC Gini PD IV WOE Vintage Brier DeLong Jeffreys Hosmer Lemeshow Spiegelhalter
    ln pp PDF JSON SHA UTC csv SQL AND OR IN lending_ended"""
# The product's name, commands, hashes, and the line that a failure's email quotes from the history.
LITERAL = re.compile(
    r"scorecard-monitor|monitor (verify|(status|report) .*)|[-:+\s][0-9a-f]{4,}\b|英文原文：.*"
)


def english(text, *names):
    words = re.findall("[A-Za-z_]{2,}", LITERAL.sub(" ", text))
    return set(words) - {*KEPT.split(), *names}


def shown(page):
    """A page's words, with those in its charts and their descriptions."""
    charts = [b64decode(svg).decode() for svg in re.findall(r"svg\+xml;base64,([^\"]+)", page)]
    text = " ".join([page, *charts, *re.findall(r' alt="([^"]*)"', page)])
    return unescape(re.sub("<[^>]*>", "\n", text))


def test_the_check_finds_english():
    assert english(shown('<p class="a">KS 为 0.3, rising</p><img alt="A map">')) == {
        "rising",
        "map",
    }


def test_a_full_report_and_all_that_shows_it(database, tmp_path, cli):
    service = chinese.lender(database, tmp_path, name=NAME, kind="behaviour")
    people.hire(database)
    chinese.raise_finding(service)
    result = Evaluation.model_validate(service.run())
    page, user = html.document(result), result.record.created_by
    assert len(sections.present(result)) == 19 and result.ridges
    assert not english(shown(page + html.notebook(result)), *re.findall(r"\w+", user))
    assert not english(" ".join(check.why for check in result.checks))
    for term in ("评分卡", "群体稳定性指标", "区分度", "校准", "风险地形图", "坏账率", "风险脊"):
        assert term in page
    assert not re.search(r"[\u4e00-\u9fff][.,:;](\s|$)", shown(page))

    assert not english(shown(committee.document(committee_job.gather(database, None, None))))
    assert "需要采取措施" in cli("show", NAME).out
    visitor = Site(database).visitor("dan")
    assert "需要采取措施" in visitor.read(f"/models/{NAME}")
    assert "风险地形图" in visitor.read(f"/models/{NAME}/runs/{books.MONTH}/1")

    workbook = openpyxl.load_workbook(io.BytesIO(xlsx(result)))
    cells = [cell for sheet in workbook for row in sheet.values for cell in row]
    codes = {code for check in result.checks for code in (check.name, check.status)}
    codes |= {ridge.state for ridge in result.ridges}
    assert not english(" ".join([*workbook.sheetnames, *map(str, filter(None, cells))]), *codes)


def test_each_kind_of_email(database, tmp_path, inbox, monkeypatch):
    def named(table):
        return table.rename(columns={"fico": "征信分"})

    features = {"numeric": ["征信分"], "categorical": []}
    settings = {"name": NAME, "language": "zh", "features": features}
    service = Service(database, tmp_path, named(books.launch(1500)), **settings)

    def deliver(day, table):
        service.on(day).load(service.drop(f"贷款{day}.csv", named(table)))
        service.tick()

    inbox.replies = {COMMITTEE: "550 5.1.1"}
    deliver("2024-07-05", books.loans(800, shift=1))
    inbox.replies = {}
    deliver("2024-07-06", books.loans(800))
    deliver("2024-07-20", books.loans(1500, "2024-07", shift=1.5))
    service.tick("2024-08-30")

    def refuse(*_arguments):
        raise MonitorError("磁盘已满。")

    monkeypatch.setattr(reporting, "report", refuse)
    service.tick("2024-09-05")
    service.tick("2024-09-06")
    assert set(service.kinds) == set(get_args(outbox.Kind))
    assert inbox.subjects(OWNER)[0].startswith("【红灯】消费贷 2024-06 指标超限")
    assert len(inbox.messages) == len(service.mail) - 1
    for message in inbox.messages:
        page = message.get_body(("html",)).get_content()
        assert not english(
            f"{message['Subject']}\n{text_of(message)}\n{shown(page)}".replace(COMMITTEE, "")
        )
