import re
from base64 import b64decode
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.report.charts import contours, shading, terrain, trend
from monitor.report.charts.plot import axis_over
from monitor.report.charts.terrain_side import Side
from monitor.result.terrain import Cell, Terrain
from tests.unit.report import examples

REDS, BLUES = set(shading.SAFER_TO_RISKIER[4:]), set(shading.SAFER_TO_RISKIER[:3])
STRIPS = [{"kind": "value", "label": "0", "low": 0}, {"kind": "missing", "label": "missing"}]


def paths(uri):
    svg = ElementTree.fromstring(b64decode(uri.split(",")[1]))
    return [element.attrib for element in svg if element.tag.endswith("path")]


def cell_colours(land, name, **options):
    return {path.get("stroke") for path in paths(terrain.draw(land, land.month, name, **options))}


def land(x=None, y=None, change=0.05):
    cells = x or examples.ranges(6), y or examples.ranges(5)
    return Terrain.model_validate(examples.terrain(*cells, change))


@pytest.mark.parametrize("name", ["predicted", "actual", "gap"])
def test_red_means_riskier(name):
    riskier, safer = cell_colours(land(), name), cell_colours(land(change=-0.05), name)
    assert riskier & REDS and not riskier & BLUES
    assert safer & BLUES and not safer & REDS


@pytest.mark.parametrize(("higher_is_safer", "expected"), [(True, BLUES), (False, REDS)])
def test_more_points_are_red_only_where_higher_is_riskier(higher_is_safer, expected):
    risen = land()
    risen.month.maps["points"] = risen.month.maps["predicted"]
    shown = cell_colours(risen, "points", higher_is_safer=higher_is_safer) & (REDS | BLUES)
    assert shown and shown <= expected


@pytest.mark.parametrize("change", [0.05, -0.05])
def test_coverage_is_never_red(change):
    assert not cell_colours(land(change=change), "coverage") & REDS


def test_a_slight_change_is_not_drawn_as_a_large_one():
    assert not cell_colours(land(change=0.001), "actual") & (REDS | BLUES)


def test_a_blank_cell_gets_a_slash_and_no_colour():
    holed = land()
    holed.month.maps["gap"].now[2][3] = None
    drawn = paths(terrain.draw(holed, holed.month, "gap"))
    slashes = [p for p in drawn if (p["stroke"], p["stroke-width"]) == (terrain.LAUNCH, "0.40")]
    assert [path["d"].count("M") for path in slashes] == [1]
    # Five rows of one colour, one of them in two parts; then the change's five.
    assert [path["d"].count("M") for path in drawn if path["stroke"] in REDS] == [6, 5]


def test_an_outline_follows_its_cells_when_categories_move_to_the_side():
    categories = [{"kind": "category", "label": name} for name in "abcde"]
    turned = land(x=categories, y=examples.ranges(4))
    drawn = paths(terrain.draw(turned, turned.month, "gap", outlines=[([(0, 1)], [(0, 4)])]))
    outlines = [path["d"] for path in drawn if path["stroke-width"] == "1.20"]
    left, bottom, right, _same, _again, top = map(float, re.findall(r"[\d.]+", outlines[0])[:6])
    assert len(outlines) == 3
    assert right - left > 4 * (bottom - top) > 0


def test_zero_goes_before_the_ranges_and_missing_after_both_apart():
    side = Side([Cell(**cell) for cell in examples.ranges(5) + STRIPS], 130)
    *ranges, zero, missing = side.spans
    assert zero[1] < ranges[0][0] and ranges[-1][1] < missing[0]
    assert (zero[0], missing[1]) == pytest.approx((0, 130))


def test_a_contour_lies_where_the_surface_crosses_its_level_and_stops_at_blanks():
    spans = [(10 * index, 10 * index + 10) for index in range(9)]
    grid = [list(range(9)) for _row in range(9)]
    [line] = contours.trace(grid, spans, spans, [4.5])
    assert [x for x, _y in line] == pytest.approx([50] * len(line))
    grid[4] = [None] * 9
    lines = contours.trace(grid, spans, spans, [4.5])
    assert len(lines) == 2
    assert not any(40 < y < 50 for line in lines for _x, y in line)


def test_a_trend_breaks_at_a_month_without_a_run():
    evaluation = examples.evaluation()
    del evaluation.trend[2]
    [line] = [p for p in paths(trend.line(evaluation, "ks")) if p["stroke"] == trend.NOW]
    assert line["d"].count("M") == 2
    assert trend.line(examples.evaluation(trend=[]), "ks") is None


@given(st.lists(st.integers(-(10**9), 10**9).map(lambda n: n / 1000), min_size=1))
def test_an_axis_holds_its_values_on_a_few_ticks(values):
    axis = axis_over(values)
    assert all(-1e-6 <= axis.share(value) <= 1 + 1e-6 for value in values)
    assert 2 <= len(axis.ticks) <= 7
