import re
from html import unescape

import pytest

import monitor
from monitor.report import html, pdf, summary, terrains, wording
from monitor.report.charts.terrain_side import Side
from monitor.result.terrain import Cell
from tests import books
from tests.unit.report import examples
from tests.unit.ridges import stories


@pytest.fixture(scope="module")
def loans():
    return stories.plant(books.loans(9000))


@pytest.fixture(scope="module")
def found(loans):
    text = books.model_text(columns={"exposure": "amount"})
    text += (
        '[[ridges.watch]]\nname = "<i>long</i>"\nwhere = [{feature = "term", values = ["60"]}]\n'
    )
    spec = monitor.Spec.parse(text)
    return monitor.Baseline.fit(spec, books.launch(20_000)).evaluate(loans).evaluation


def text_of(page):
    return " ".join(unescape(re.sub(r"<[^>]+>", " ", page)).split())


def test_a_card_gives_the_figures_of_the_loans_that_its_rule_selects(found, loans):
    page, [ridge] = html.document(found), found.ridges
    card = text_of(page[page.index('<div class="ridge ') :])
    inside = loans.query(ridge.pandas)
    loss = (inside.bad.sum() - inside.pd.sum()) * inside.amount.mean()
    for expected in (
        f"Where {ridge.words}",
        f"Scored in 2024-06 {len(inside):,} {inside.bad.sum()} {inside.bad.mean():.1%}",
        f"The model predicted {inside.pd.mean():.1%}",
        f"Excess loss, at most {float(f'{loss:.3g}'):,.0f}",
        f"Their exposure is {inside.amount.sum():,}",
        f"caught {inside.bad.sum() / loans.bad.sum():.1%} of bads",
        *(ridge.sql, "At launch", "Control group", "Ridges are outlined", "<i>long</i> term is 60"),
    ):
        assert expected in card
    assert "style=" not in page and "<i>" not in page


def test_page_one_and_the_verdict_name_the_ridge(found):
    page, [ridge] = html.document(found), found.ridges
    assert f"The worst ridge: where {ridge.words}." in text_of(page[: page.index("<nav>")])
    assert f"the model misses risk where {ridge.words}" in wording.verdict(found)
    check = wording.find_check(found, "ridge")
    assert wording.check_value(check) == f"{ridge.bads / ridge.expected_bads:.2f}×"
    none = check.model_copy(update={"subject": None, "value": 0})
    assert (wording.check_title(none), wording.check_value(none)) == ("New ridges", "0")


def test_an_alarm_gets_a_card_before_costlier_standing_ridges(found):
    [ridge] = found.ridges
    costlier = [ridge.model_copy(update={"name": str(n), "state": "standing"}) for n in range(8)]
    faded = ridge.model_copy(update={"name": "gone", "state": "faded"})
    many = found.model_copy(update={"ridges": [faded, *costlier, ridge]})
    cards, rows = ([told.ridge.name for told in part] for part in terrains.cards(many))
    assert (cards, rows) == ([*"01234", ridge.name], ["gone", *"567"])
    assert "Faded gone" in text_of(html.document(many))


def test_page_one_passes_over_a_standing_ridge_that_its_loans_do_not_show(found):
    [ridge] = found.ridges
    clear = ridge.model_copy(update={"name": "clear", "state": "standing"})
    level = ridge.bad_rate_interval[0] * ridge.loans + 1
    weak = clear.model_copy(update={"name": "weak", "expected_at_level": level})

    def worst(*ridges):
        told = summary.worst_ridge(found.model_copy(update={"ridges": list(ridges)}))
        return told and told.ridge.name

    assert (worst(weak, clear), worst(weak)) == ("clear", None)
    assert worst(clear, weak.model_copy(update={"state": "confirmed"})) == "weak"


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_tightest_page_one_holds_the_longest_ridge_beside_every_area(found, language):
    ridge = found.ridges[0].model_copy(update={"words": " ".join(["WWWWWWWWW"] * 60)})
    crowded = examples.crowded("W", 16)
    lights = crowded.lights | {"early": "red", "segments": "red"}
    about = crowded.about.model_copy(update={"language": language})
    full = crowded.model_copy(update={"ridges": [ridge], "lights": lights, "about": about})
    page = html.page_one(full, pdf.TIGHTEST)
    assert 'class="worst' in page
    # The line for changes and overdue findings, at its longest.
    notices = f'<p class="item">{"The baseline was changed. " * 6}</p>'
    assert pdf.Press().fits_one_page(page.replace("<table", f"{notices}<table"))


def test_an_outline_cuts_a_range_and_follows_a_strip_that_is_drawn_first():
    zero = {"kind": "value", "label": "0", "low": 0, "high": 0}
    side = Side([Cell(**cell) for cell in [*examples.ranges(4), zero]], 130)
    assert side.extents([(0, 1.5), (4, 5)]) == [(0, pytest.approx(sum(side.spans[1]) / 2))]
    assert side.extents([(3, 5)]) == [side.spans[4], side.spans[3]]


def test_the_pairs_searched_are_told_as_a_group_and_the_rest(found):
    pairs = [("a", "b"), ("a", "c"), ("b", "c"), ("d", "a")]
    search = found.ridge_search.model_copy(update={"features": [*"dcbae"], "pairs": pairs})
    assert terrains.pairs_searched(search) == ([*"acb"], [("d", "a")])
