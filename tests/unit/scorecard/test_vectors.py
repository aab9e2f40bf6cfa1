"""Published and derived figures for the scale, WOE, points and the shift in points."""

import math

import numpy as np
import pytest
from pytest import approx

from monitor import InputError
from monitor.analysis import drift, woe
from monitor.scorecard import fitting
from monitor.spec.scale import Scale
from tests.unit.scorecard import cards


@pytest.mark.parametrize(
    ("odds", "pdo", "score", "factor", "offset", "pd"),
    [
        pytest.param(50, 50, 650, 72.13475204444818, 317.80719051126374, 1 / 101, id="scale_pdo50"),
        pytest.param(30, 40, 720, 57.70780163555854, 403.72437617565924, 1 / 241, id="scale_pdo40"),
        pytest.param(1, 20, 600, 28.85390081777927, 600, 0.5, id="scale_even_odds"),
    ],
)
def test_scale(command, odds, pdo, score, factor, offset, pd):
    scale = ("--base-score", 600, "--odds", odds, "--pdo", pdo)
    result = command("scale", *scale, "--score", score, "--pd", pd, "--json")
    assert (result["factor"], result["offset"]) == approx((factor, offset))
    assert [(step["score"], step["pd"]) for step in result["table"]] == [approx((score, pd))] * 2


def test_the_scale_of_a_model_file_is_printed_a_doubling_at_a_time(command, tmp_path):
    rows = [line.split() for line in command("scale", cards.model_file(tmp_path)).splitlines()]
    assert rows[rows.index(["600.0", "1.9608%", "50.00"]) + 1] == ["620.0", "0.9901%", "100.00"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--pdo 20", "all of"),
        ("--base-score 600 --odds 0 --pdo 20", "above zero"),
        ("--base-score nan --odds 1 --pdo 20", "finite"),
        ("--base-score 600 --odds 1 --pdo 20 --pd 2", "0.02 for 2%"),
        ("--base-score 600 --odds 1 --pdo 20 --score 1e9", "far outside"),
    ],
)
def test_a_bad_scale_is_refused(command, arguments, message):
    with pytest.raises(InputError, match=message):
        command("scale", *arguments.split())


def test_scorecard_points():
    """From Andrija Djurovic's "Scorecard scaling" (github.com/andrija-djurovic/adsfcr), slide 7.

    Its WOE is ln(good / bad), so that and its coefficient have the other sign.
    """
    line = Scale(base_score=600, good_to_bad_odds=50, pdo=20).line
    woes = woe.weights_of_evidence(np.array([139.0, 164, 49, 348]), np.array([135.0, 105, 14, 46]))
    assert line == approx((487.1228762045055, 28.85390081777927))
    assert -woes == approx([-0.81809870569, -0.40139178272, 0.40546510811, 1.17626322290])
    assert fitting.to_points(woes, 0.9913, -0.847, 2, line).round().tolist() == [232, 244, 267, 289]


def test_characteristic_points_shift():
    launch, now = np.array([274.0, 269, 63, 394]), np.array([350.0, 280, 70, 300])
    points = np.array([232.0, 244, 267, 289])
    assert woe.mean_points(now, points) - woe.mean_points(launch, points) == approx(-4.981)
    assert drift.psi_terms(launch, now, (0.5, 0.5)).sum() == approx(0.045405000580418756)


def test_an_empty_cell_is_half_a_loan():
    goods, bads = np.array([60.0, 40, 0]), np.array([10.0, 0, 0])
    assert woe.weights_of_evidence(goods, bads)[1] == approx(math.log(0.05 / 0.4))
    expected = 0.4 * math.log(1 / 0.6) - 0.35 * math.log(0.05 / 0.4)
    assert woe.information_value(goods, bads) == approx(expected)
