import numpy as np
import pytest

from tests import books

NUMBER = books.model(features={"numeric": ["x"], "categorical": None}, outcome=None)
CATEGORY = books.model(features={"numeric": None, "categorical": ["x"]}, outcome=None)


def repeat(values, counts):
    return [value for value, count in zip(values, counts, strict=True) for _ in range(count)]


def drift(spec, before, after):
    result = books.evaluate(spec, books.table("2020-01", x=before), books.table(x=after))
    found = result["stability"]["features"]["x"]
    assert books.check(result, "feature_psi", "x")["value"] == found["psi"]
    assert sum(row["psi"] for row in found["bins"]) == pytest.approx(found["psi"])
    return found


def counts(found):
    return {row["label"]: (row["baseline"], row["current"]) for row in found["bins"]}


@pytest.mark.parametrize(
    ("spec", "values", "before", "after", "psi"),
    [
        (CATEGORY, ["A", "B", None], [45, 45, 10], [30, 30, 40], 0.5375),
        (NUMBER, [1, 2, None], [50, 40, 10], [30, 40, 30], 0.3219),
        (CATEGORY, "ABC", [50, 50, 0], [45, 45, 10], 0.2951),
        (CATEGORY, "AB", [50, 50], [100, 0], 2.6261),
        (NUMBER, [0, 1], [95, 5], [75, 25], 0.3692),
        (CATEGORY, "A", [100], [100], 0),
        # github.com/at621/meliora, examples/benchmarking_testing.ipynb
        (CATEGORY, "ABC", [37, 33, 35], [13, 17, 15], 0.024297),
    ],
)
def test_known_values(spec, values, before, after, psi):
    found = drift(spec, repeat(values, before), repeat(values, after))
    assert found["psi"] == pytest.approx(psi, abs=5e-5)


@pytest.mark.parametrize("size", [30, 101, 1000])
def test_numbers_use_launch_deciles_closed_on_the_right_and_open_at_the_ends(size):
    random = np.random.default_rng(size)
    before, after = random.normal(size=size), random.normal(0, 2, 2000)
    edges = np.quantile(before, np.arange(1, 10) / 10, method="inverted_cdf")
    after = np.append(after, edges)
    b, c = (np.bincount(np.searchsorted(edges, x), minlength=10) / len(x) for x in (before, after))
    assert drift(NUMBER, before, after)["psi"] == pytest.approx(((c - b) * np.log(c / b)).sum())


def test_a_value_with_a_tenth_of_the_loans_has_a_bin_to_itself():
    found = drift(NUMBER, [*range(90), *[44.5] * 10], [44.4, 44.5, 44.6])
    assert counts(found)["44.5"] == (10, 1)


def test_no_other_value_joins_the_bin_of_a_constant():
    found = drift(NUMBER, [5] * 100, repeat([4, 5, 6], [10, 80, 10]))
    assert counts(found) == {"< 5": (0, 10), "5": (100, 80), "> 5": (0, 10)}


def test_each_of_ten_values_has_a_bin_however_rare():
    values = [0] * 500 + list(range(1, 10))
    assert list(counts(drift(NUMBER, values, values))) == [str(n) for n in range(10)]


def test_special_codes_have_their_own_bins_and_do_not_move_the_deciles():
    features = {"numeric": ["x"], "categorical": None, "special": {"x": [-999, -1]}}
    values = [*range(1, 101), *[-999] * 50, -1, None]
    found = counts(drift(books.model(features=features, outcome=None), values, values))
    assert [found[name][0] for name in ("≤ 10", "code -999", "code -1", "missing")] == [
        10,
        50,
        1,
        1,
    ]


def test_categories_match_across_spellings_and_keep_the_commonest():
    found = drift(CATEGORY, ["Rent", "Rent", "RENT", "36"], [" rent ", "36.0"])
    assert counts(found) == {"Rent": (3, 1), "36": (1, 1)}


def test_unseen_categories_share_a_bin_and_are_named():
    found = drift(CATEGORY, ["A"] * 10, ["A", "C", "D", "d"])
    assert found["unseen"] == ["D", "C"]
    assert counts(found)["(unseen at launch)"] == (0, 3)


def test_beyond_thirty_categories_the_rarest_are_pooled():
    values = repeat([f"c{n}" for n in range(33)], range(1, 34))
    found = drift(CATEGORY, values, values)
    assert len(found["bins"]) == 31
    assert (counts(found)["(rare categories)"], found["unseen"]) == ((6, 6), [])


def test_a_wholly_blank_feature_is_red_and_the_others_are_computed():
    result = books.evaluate(books.model(), books.launch(), books.loans(1000).assign(dti=None))
    lights = [
        books.check(result, "feature_psi", name)["status"] for name in ("dti", "fico", "term")
    ]
    assert lights == ["red", "green", "green"]


def test_a_change_of_unit_is_recognised():
    amounts = np.random.default_rng(0).lognormal(10, 0.5, 500)
    assert drift(NUMBER, amounts, amounts / 1000)["unit_factor"] == 0.001
