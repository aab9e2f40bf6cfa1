import re
import subprocess
import sys
from base64 import b64decode
from html import unescape
from xml.etree import ElementTree

import pytest

import monitor
from monitor.report import html, sections
from monitor.result.stability import Pair
from tests import books
from tests.unit.report import examples

EVERY_SECTION = {section.name for section in sections.present(examples.evaluation())}
PERFORMANCE = {"ranking", "rank_order", "calibration"}
POINTS = {"columns": {"pd": None, "score": "score"}, "scale": {"higher_is": "safer"}}

# Each way in which a part of a result can be absent: the run, and the sections that it must lose.
ABSENCES = {
    "nothing": ({}, set()),
    "outcome": ({"outcome": None}, PERFORMANCE),
    "pd": (POINTS, {"calibration"}),
    "matured cohort": ({"outcome": {"window_months": 3}}, PERFORMANCE),
    "loans": ({"month": "2024-09"}, {"score", "features", "terrains", *PERFORMANCE}),
    "all but one loan": ({"count": 1}, {"ranking", "rank_order", "terrains"}),
    "bads": ({"now": {"bad": 0}}, {"ranking", "rank_order"}),
    "goods": ({"now": {"bad": 1}}, {"ranking"}),
    "spread of scores": ({"now": {"pd": 0.1}}, {"rank_order"}),
    "values of a feature": ({"now": {"dti": None}}, set()),
    "features": ({"features": None}, {"features", "terrains"}),
    "all but stability": ({"only": ["stability"]}, {"terrains", *PERFORMANCE}),
    "all but ranking": ({"only": ["ranking"]}, {"score", "features", "calibration", "terrains"}),
    "all but terrains": ({"only": ["terrains"]}, {"score", "features", *PERFORMANCE}),
}


def evaluate(count=2000, month=books.MONTH, only=None, now=None, edit=lambda t: t, **model):
    """The real analysis. `now` overwrites the month's columns, and `edit` changes both tables."""
    baseline = monitor.Baseline.fit(books.model(**model), edit(books.launch()))
    loans = edit(books.loans(count)).assign(**now or {})
    return baseline.evaluate(loans, month, only=only, as_of="2025-01-15").evaluation


def text(page):
    return " ".join(unescape(re.sub("<[^>]*>", " ", page)).split())


def charts(page):
    found = re.findall(r'src="data:image/svg\+xml;base64,([^"]*)"', page)
    return [ElementTree.fromstring(b64decode(chart)) for chart in found]


@pytest.mark.parametrize("absence", ABSENCES)
def test_whatever_is_absent_the_rest_is_shown(absence):
    run, lost = ABSENCES[absence]
    evaluation = evaluate(**run)
    page = html.document(evaluation)
    # While the month's own outcomes are to come, its PDs give an estimate of them.
    gained = {"early"} if absence == "matured cohort" else set()
    assert set(re.findall('<section id="(.*?)"', page)) == EVERY_SECTION - lost | gained
    numbers = re.findall(r'data-bookmark="(\d+) ', page)
    assert numbers == [str(number) for number in range(1, len(numbers) + 1)]
    for shown in (text(page), text(html.notebook(evaluation))):
        assert not re.search(r"\bnan\b|[{}]|\bNone\b(?![.:]| Thresholds)", shown)
    assert not any(b"nan" in ElementTree.tostring(chart) for chart in charts(page))


def test_users_text_stays_text():
    name = '<img src=x onerror="a()"> $x$ {y} &amp;\x01'
    terms = {"36": "<script>", "60": "]]>\x02"}
    evaluation = evaluate(
        edit=lambda table: table.assign(**{name: table.dti}, term=table.term.map(terms)),
        features={"numeric": [name]},
        terrain={"pairs": [[name, "term"]]},
        title=name,
        limitations=[name],
    )
    page = html.document(evaluation)
    for shown in (page, html.notebook(evaluation)):
        assert not re.search("<img src=x|<script|[\x01\x02]", shown)
        assert name[:-1] in text(shown)
    assert "<script>" in {label for chart in charts(page) for label in chart.itertext()}


def test_sections_suit_a_strict_content_policy():
    page = html.document(examples.evaluation())
    assert not re.search("<style|style=|<svg|<script", page)
    images = re.findall("<img [^>]*>", page)
    assert images
    assert all(re.fullmatch('<img src="data:[^"]+" alt="[^"]+">', image) for image in images)


def test_rows_received_add_up():
    shown = text(html.document(examples.evaluation()))
    assert "Received 1,003 Left out: twice in one file −3 Used 1,000" in shown


def test_many_sources_are_summed_but_not_one_that_lost_rows():
    receipts = [{"name": f"{n}.csv", "rows": 100, "load": n} for n in range(1, 21)]
    receipts[0] |= {"skipped_lines": {"footer": 2}}
    data = {"received": 1000, "used": 1000, "left_out": {}, "receipts": receipts}
    shown = text(html.document(examples.evaluation(data=data)))
    assert "1.csv 1 100 0 0 2 footer 20.csv" in shown
    assert "18.csv 18 100 0 0 0 16 other sources – 1,600 0 0 0" in shown


def test_data_quality_is_held_against_launch():
    evaluation = examples.evaluation()
    features = evaluation.stability.features
    missing = Pair(baseline=0.01, current=0.2)
    features["dti"] = features["dti"].model_copy(update={"unit_factor": 100, "missing": missing})
    features["term"] = features["term"].model_copy(update={"unseen": ["84"], "unseen_share": 0.1})
    shown = text(html.document(evaluation))
    assert "The unit of “dti” may have changed" in shown
    assert "dti 1.0% 20.0% – Values look 100 times those at launch" in shown
    assert "term – – 10.0% Unseen at launch: 84" in shown


def test_every_breach_and_caveat_is_somewhere_in_the_report():
    features = {f"f{index:03}": (1, "red") for index in range(200)}
    caveats = [f"Caveat {index}." for index in range(6)]
    evaluation = examples.evaluation(
        features, about={"limitations": caveats[3:]}, notes=caveats[:3]
    )
    page = html.document(evaluation)
    first_section = page[page.index('id="checks"') : page.index('id="data"')]
    assert all(expected in first_section for expected in [*features, *caveats])


def test_the_notebook_is_light_and_keeps_its_styles_to_itself():
    code = (
        "import sys; from monitor.report import html; from monitor.result import Evaluation\n"
        "print(html.notebook(Evaluation.model_validate_json(sys.stdin.read())))\n"
        "assert not {'weasyprint', 'matplotlib', 'contourpy', 'numpy'} & set(sys.modules)"
    )
    result = examples.evaluation().model_dump_json()
    done = subprocess.run(
        [sys.executable, "-c", code],
        input=result,
        capture_output=True,
        encoding="utf-8",
        check=True,
    )
    assert "Action is needed" in done.stdout
    assert not re.search("<style|<link|class=", done.stdout)
