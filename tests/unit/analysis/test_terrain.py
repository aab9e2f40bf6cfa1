import numpy as np
import pytest

from tests import books

SPEC = books.model(terrain={"pairs": [["fico", "dti"]]})


def terrain(launch, loans):
    return books.evaluate(SPEC, launch, loans, only=["terrains"])["terrains"][0]


def grid(heights):
    return np.array(heights, float)


def strips(cells):
    return [cell["label"] for cell in cells if cell["kind"] != "range"]


def with_dti(loans, value, count):
    return loans.assign(dti=loans.dti.mask(loans.index < count, value))


def inside(values, cell):
    low = -np.inf if cell["low"] is None else cell["low"]
    return (values > low) & (values <= (np.inf if cell["high"] is None else cell["high"]))


def test_each_cell_describes_its_own_loans_and_thin_ones_are_blank():
    launch, loans = books.launch(5000), books.loans(4000, shift=1)
    found = terrain(launch, loans)["cohorts"]
    blanks = 0
    for side, table in (("launch", launch), ("now", loans)):
        for y, x in np.ndindex(grid(found["now_loans"]).shape):
            held = inside(table.fico, found["x_cells"][x]) & inside(table.dti, found["y_cells"][y])
            cell = table[held]
            heights = [found["maps"][name][side][y][x] for name in ("predicted", "actual", "gap")]
            means = [cell.pd.mean(), cell.bad.mean(), cell.pd.mean() - cell.bad.mean()]
            assert found[f"{side}_loans"][y][x] == len(cell)
            assert heights == ([None] * 3 if len(cell) < 30 else pytest.approx(means, abs=1e-6))
            blanks += len(cell) < 30
    assert blanks
    for heights in found["maps"].values():
        diff = grid(heights["now"]) - grid(heights["launch"])
        np.testing.assert_allclose(grid(heights["diff"]), diff, atol=2e-6)


def test_coverage_needs_no_outcomes_and_shows_where_loans_have_left():
    found = terrain(books.launch(), books.loans(3000, shift=2).drop(columns="bad"))
    diff = grid(found["month"]["maps"]["coverage"]["diff"])
    assert found["cohorts"] is None
    assert (diff[:, 0] > 0).all()
    assert (diff[:, -1] < 0).all()


@pytest.mark.parametrize("count", [300, 5000, 100_000])
def test_the_grid_suits_the_data(count):
    found = terrain(books.launch(count), books.loans(count))
    heights = grid(found["month"]["maps"]["predicted"]["now"])
    assert 2 <= min(heights.shape) <= max(heights.shape) <= 30
    assert np.isnan(heights).mean() < 0.1


def test_a_thin_month_merges_both_sides_of_a_frozen_grid():
    launch = books.launch(20_000)
    thin, thick = (terrain(launch, books.loans(count)) for count in (400, 20_000))
    assert thin["x_edges"] == thick["x_edges"]
    assert {cell["high"] for cell in thin["month"]["x_cells"][:-1]} < set(thin["x_edges"])
    assert grid(thin["month"]["launch_loans"]).sum() == 20_000
    assert (grid(thin["month"]["now_loans"]) >= 30).mean() > 0.8


def test_an_outlier_does_not_stretch_an_axis():
    assert max(terrain(with_dti(books.launch(), 1e9, 1), books.loans(500))["y_edges"]) < 40


@pytest.mark.parametrize(
    ("value", "at_launch", "now", "expected"),
    [
        (0, 30, 0, ["0"]),
        (0, 29, 29, []),
        (0, 0, 30, ["0"]),
        (-5, 30, 0, ["-5"]),
        (999, 30, 0, ["999"]),
        (18, 30, 30, []),
        (np.nan, 0, 1, ["missing"]),
    ],
)
def test_strips(value, at_launch, now, expected):
    launch, loans = books.launch(10_000), books.loans(3000)
    found = terrain(with_dti(launch, value, at_launch), with_dti(loans, value, now))["month"]
    assert strips(found["y_cells"]) == expected
    assert [grid(found[side]).sum() for side in ("launch_loans", "now_loans")] == [10_000, 3000]


def test_by_default_the_strongest_features_are_paired():
    launch = books.launch().assign(noise=lambda table: table.index % 97)
    spec = books.model(features={"numeric": ["noise", "dti", "amount", "fico"]})
    found = books.evaluate(spec, launch, launch.assign(date="2024-06-01"), only=["terrains"])
    assert (found["terrains"][0]["x"], found["terrains"][0]["y"]) == ("fico", "dti")
