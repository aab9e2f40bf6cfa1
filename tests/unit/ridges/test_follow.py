from dataclasses import replace

import pytest

import monitor
from monitor import months
from monitor.analysis.evaluate import Book, evaluate
from monitor.errors import InputError
from tests import books
from tests.unit.ridges.stories import corner, fit, history, plant, run, typed

MONTHS = months.between("2024-01", "2024-08")
WATCH = """
[[ridges.watch]]
name = "stretched"
where = [{ feature = "fico", above = 720 }, { feature = "dti", above = 22 }]
"""


def story(odds, count=12_000):
    """A month for each of these odds in the corner; None is a month with no loans."""
    pairs = zip(MONTHS, odds, strict=False)
    return {month: plant(books.loans(count, month), odds=o) for month, o in pairs if o}


def states(results):
    return [",".join(ridge.state for ridge in result.ridges) for result in results]


def breaches(results):
    return [",".join(b.state for b in result.breaches if b.name == "ridge") for result in results]


@pytest.fixture(scope="module")
def launch():
    return fit().launch


def test_a_ridge_is_found_confirmed_and_cleared_under_one_name(launch):
    results = history(launch, MONTHS[:7], story([1, 6, 6, 6, 1, 1, 1]))
    assert states(results) == ["", "new", "confirmed", "confirmed", "faded", "faded", ""]
    assert [r.lights["ridges"] for r in results] == ["green", "amber", "red", "red", *["green"] * 3]
    assert breaches(results) == ["", "new", *["continuing"] * 3, "cleared", ""]
    assert len({(r.name, r.sql, r.since) for result in results for r in result.ridges}) == 1
    confirmed = results[2].ridges[0]
    assert confirmed.restated.bads == confirmed.bads
    assert [b.worsened for b in results[2].breaches if b.name == "ridge"] == [True]


def test_the_cohorts_that_found_a_ridge_neither_confirm_it_nor_find_it_again():
    launch = fit(outcome={"pool_months": 3}).launch
    results = history(launch, MONTHS[:5], story([12, 1, 1, 1, 1]))
    assert states(results) == ["new", "faded", "faded", "", ""]


def test_a_ridge_stays_new_until_there_is_evidence(launch):
    frames = story([6]) | {MONTHS[1]: plant(books.loans(150, MONTHS[1]), odds=2)}
    assert states(history(launch, MONTHS[:2], frames)) == ["new", "new"]


def test_a_ridge_is_carried_through_months_that_cannot_be_judged(launch):
    frames = story([6, None, 1, 6])
    frames[MONTHS[2]] = frames[MONTHS[2]].assign(bad=None)
    results = history(launch, MONTHS[:4], frames)
    assert states(results) == ["new", "new", "new", "confirmed"]
    assert breaches(results) == ["new", *["continuing"] * 3]
    first, empty, unknown, _last = (result.ridges[0] for result in results)
    assert (unknown.measured_on, unknown.cohorts, unknown.bads) == (
        "earlier",
        MONTHS[:1],
        first.bads,
    )
    assert empty.lending is None
    assert unknown.lending.loans == len(frames[MONTHS[2]].query(unknown.pandas))


def test_a_run_that_leaves_ridges_out_still_remembers_them(launch):
    frames = story([6, 6])
    (first,) = history(launch, MONTHS[:1], frames)
    second = run(launch, MONTHS[1], frames, [first.summary], ["stability"])
    assert second.summary.ridges == first.summary.ridges != []


def test_a_ridge_fades_once_nobody_lends_there(launch):
    frames = story([6, 6, 6])
    (first,) = history(launch, MONTHS[:1], frames)
    frames[MONTHS[2]] = frames[MONTHS[2]].query(f"not ({first.ridges[0].pandas})")
    assert states(history(launch, MONTHS[:3], frames)) == ["new", "confirmed", "faded"]


def test_a_ridge_goes_with_its_feature_but_waits_for_one_that_was_not_recorded(launch):
    frames = story([6, 6])
    (first,) = history(launch, MONTHS[:1], frames)
    narrower = fit(features={"numeric": ["fico"]}).launch
    after = run(narrower, MONTHS[1], frames, [first.summary], ["ridges"])
    assert first.ridges[0].name not in [ridge.name for ridge in after.ridges]

    loans = typed(launch.spec, frames[MONTHS[1]].assign(bad=books.loans(12_000, MONTHS[1]).bad))
    tables = [table.drop_columns("number:dti") for table in loans.tables]
    loans = replace(loans, tables=tables, keys=loans.keys - {"number:dti"})
    book = Book(MONTHS[1], loans, MONTHS[1:2], loans, first.data, [first.summary])
    result = evaluate(launch, book, ["ridges"])
    assert [(r.state, r.measured_on) for r in result.ridges] == [("new", "earlier")]
    assert result.ridge_search.features == ["fico", "term"]


def watching(text=WATCH, **changes):
    spec = monitor.Spec.parse(books.model_text(**changes) + text)
    return monitor.Baseline.fit(spec, books.launch(20_000)).launch


def test_a_watched_region_is_shown_every_month_and_alarms_under_its_own_name():
    frames = story([1, 3, 3], 4000)
    results = history(watching(), MONTHS[:3], frames)
    assert states(results) == ["", "new", "confirmed"]
    assert results[1].ridges[0].name == "stretched"
    (card,) = results[0].ridge_search.watched
    assert card.sql == '"fico" > 720 AND "dti" > 22'
    assert card.loans == corner(frames[MONTHS[0]]).sum()


def test_a_watched_region_needs_no_outcomes():
    launch = watching(outcome=None)
    result = run(launch, MONTHS[0], story([1]))
    (card,) = result.ridge_search.watched
    assert (card.measured_on, card.lending.loans) == (
        "nothing",
        corner(story([1])[MONTHS[0]]).sum(),
    )
    assert "ridges" not in result.lights


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ('{ feature = "fica", above = 1 }', "must be a name from"),
        ('{ feature = "fico" }', "give above"),
        ('{ feature = "fico", abov = 1 }', "nearest known one is 'above'"),
        ('{ feature = "fico", above = 2, below = 2 }', "no value of"),
        ('{ feature = "fico", above = 2, at_least = 3 }', "at most one"),
        ('{ feature = "fico", above = 2 }, { feature = "fico", below = 9 }', "in one entry"),
        ('{ feature = "fico", values = ["1; drop"] }', "must be numbers"),
        ('{ feature = "term", above = 36 }', "list its values"),
        ('{ feature = "term", values = [" "] }', "missing = true"),
    ],
)
def test_a_region_that_makes_no_sense_is_refused(where, message):
    with pytest.raises(InputError, match=message):
        watching(f'[[ridges.watch]]\nname = "a"\nwhere = [{where}]')


def test_a_region_that_is_worse_than_the_model_says_is_no_chance_to_lend():
    def spared(loans):
        return 1 - 0.8 * corner(loans)

    loans = plant(books.loans(60_000), spared, odds=3)
    assert fit().evaluate(loans).evaluation.ridge_search.harsh == []
    safer = plant(books.loans(60_000), odds=0.4)
    [harsh] = fit().evaluate(safer).evaluation.ridge_search.harsh
    assert harsh.bads < harsh.expected_bads


def test_several_categories_are_drawn_as_one_row_that_holds_the_ridge():
    def with_shops(loans):
        return loans.assign(term=[f"shop {number % 12}" for number in range(len(loans))])

    def where(loans):
        return loans.term.isin(["shop 1", "shop 5", "shop 7"])

    loans = plant(with_shops(books.loans(6000)), where, odds=3)
    [ridge] = fit(with_shops(books.launch(20_000))).evaluate(loans).evaluation.ridges
    surface, [(start, end)] = ridge.outline.terrain.cohorts, ridge.outline.x_spans
    assert (surface.x_cells[int(start)].label, end - start) == ("the 3 named", 1)
    assert sum(row[int(start)] for row in surface.now_loans) == ridge.loans == where(loans).sum()
