"""Published figures for the tests of a PD. Each test names its source.

meliora: github.com/at621/meliora. adsfcr: github.com/andrija-djurovic/adsfcr.
WP14: Basel Committee Working Paper 14 (2005), pages 50 and 51.
"""

import math

import numpy as np
import pytest
from scipy.stats import norm

from monitor.analysis import drift, pd_tests, ranking
from monitor.analysis.counts import Distribution
from monitor.analysis.rates import chance_of_at_least, wilson_interval
from tests import books


def near(value):
    return pytest.approx(value, rel=1e-6, abs=1e-9)


def by_grade(loans, bads, pds):
    """The product's own tests of a book with these grades, and then the grades in this order."""
    names = [f"G{number}" for number in range(len(loans))]
    table = books.table(
        grade=np.repeat(names, loans),
        pd=np.repeat(pds, loans),
        bad=np.concatenate([np.arange(n) < d for n, d in zip(loans, bads, strict=True)]) * 1,
    )
    spec = books.model(features=None, grades={"column": "grade"})
    tests = books.evaluate(spec, books.launch(300), table, only="calibration")["calibration_tests"]
    return tests, sorted(tests["grades"], key=lambda grade: grade["label"])


def test_three_grades_of_meliora():
    pds = [0.10342906086898278, 0.09952395992070007, 0.09571932442140331]
    tests, grades = by_grade([406, 480, 114], [55, 41, 10], pds)
    assert [g["jeffreys_p"] for g in grades] == near([0.01995856982, 0.84955195704, 0.59864872639])
    assert [g["binomial_p"] for g in grades] == near([0.02389227389, 0.86744060786, 0.66055278927])
    assert tests["hosmer_lemeshow"] == near({"value": 5.644443952074, "p_value": 0.130250037005})
    assert tests["degrees_of_freedom"] == 3
    assert tests["concentration"]["herfindahl"] == near(0.408232)
    assert tests["concentration"]["index"] == near(0.18449880091867343)


def test_seven_grades_of_the_adsfcr_report():
    _tests, grades = by_grade(
        [170, 118, 274, 100, 91, 196, 51],
        [3, 10, 47, 31, 43, 122, 44],
        [
            4.717041e-4,
            0.1356595537,
            0.2334632658,
            0.2276874342,
            0.3840618209,
            0.6803554137,
            0.8417771827,
        ],
    )
    assert [grade["binomial_p"] for grade in grades] == near(
        [7.9595777e-5, 0.96683, 0.99495191, 0.035901308, 0.052996163, 0.96379413, 0.43041999]
    )


def test_hosmer_lemeshow_of_adsfcr_loses_no_degree_of_freedom():
    pds = [0.0307, 0.1161, 0.2907, 0.5514, 0.7648]
    tests, _grades = by_grade([47, 95, 68, 53, 37], [3, 20, 17, 24, 28], pds)
    assert tests["hosmer_lemeshow"] == near({"value": 12.62913649208, "p_value": 0.02711344389})
    assert tests["degrees_of_freedom"] == 5


def test_jeffreys_rejects_with_no_defaults_at_all():
    """From the formula in the ECB's instructions of February 2019, as the AUC test below is."""
    assert pd_tests.jeffreys(0, 5, 0.0003) == near(0.04478625528326249)


def test_the_ecb_auc_test():
    grades = np.arange(5.0)
    goods, bads = (
        Distribution(grades, np.array(n)) for n in ([37, 20, 3, 8, 4], [2, 12, 1, 8, 18])
    )
    found = pd_tests.auc_test(0.9, ranking.auc(goods, bads, (72, 41)))
    assert (found.value, found.p_value) == near((1.9906677043031382, 0.02325871575499282))


@pytest.mark.parametrize(
    ("initial", "current", "expected"),
    [
        (  # adsfcr
            [0.13, 0.14, 0.23, 0.2, 0.11, 0.1, 0.09],
            [1, 0, 0, 0, 0, 0, 0],
            {"launch_index": 0.056953069052385286, "index": 1, "p_value": 0.20426303097321719},
        ),
        ([516, 398, 86], [494, 406, 100], {"p_value": 0.54807776595, "herfindahl": 0.418872}),
        ([1, 1, 1], [516, 398, 86], {"herfindahl": 0.432056}),  # both meliora
        # One more loan is significant against even grades, which is why it sets no light.
        ([100] * 10, [101] + [100] * 9, {"p_value": 1.1047124787685823e-05}),
    ],
)
def test_the_ecb_herfindahl_index(initial, current, expected):
    found = dict(pd_tests.concentration(np.array(initial), np.array(current)))
    assert {name: found[name] for name in expected} == near(expected)


@pytest.mark.parametrize(
    ("bad", "pds", "z", "p_value"),
    [
        ([0, 1, 0, 1, 0], [0.1, 0.9, 0.21, 0.9, 0.5], -0.7566972027376642, None),
        ([1, 0, 1, 0, 1, 0], [0.8, 0.3, 0.5, 0.5, 0.7, 0.1], -1.0302443927398632, 0.302895295336),
    ],
)
def test_spiegelhalter_as_in_the_docstrings_of_mapie(bad, pds, z, p_value):
    sides = (Distribution.of(np.array(pds), None, np.array(bad) == kind) for kind in (0, 1))
    found = pd_tests.spiegelhalter(*sides, len(bad))
    assert (found.value, found.p_value) == near((z, p_value or 2 * norm.cdf(z)))


# fmt: off
WP14 = [  # PD, loans; then by correlation: critical bads at 99%, their approximation, the tail
    (0.01, 100, [5, 6, 7, 8, 10], [2, 4, 5, 7, 8],
     [0.003432321588, 0.005526081052, 0.007489737357, 0.009008807110, 0.007258266234]),
    (0.005, 1000, [12, 20, 29, 37, 45], [6, 18, 27, 35, 44],
     [0.013469009329, 0.009619678131, 0.008908244025, 0.009424648179, 0.009710784420]),
    (0.01, 1000, [19, 35, 49, 63, 77], [11, 32, 47, 62, 76],
     [0.006904994768, 0.009260889461, 0.009841832331, 0.009888989890, 0.009931200331]),
    (0.05, 1000, [68, 128, 172, 212, 252], [51, 125, 169, 210, 250],
     [0.007407716199, 0.009654831779, 0.009784582150, 0.009980843038, 0.009899089214]),
    (0.01, 10_000, [125, 322, 470, 613, 755], [101, 320, 468, 611, 753],
     [0.008479181048, 0.009994542179, 0.009999067345, 0.009960421997, 0.009965390232]),
]
# fmt: on


@pytest.mark.parametrize(("pd", "loans", "critical", "approximate", "tails"), WP14)
def test_the_correlated_binomial_of_wp14(pd, loans, critical, approximate, tails):
    cases = zip([0, 0.05, 0.1, 0.15, 0.2], critical, approximate, tails, strict=True)
    for correlation, bads, rough, tail in cases:
        at, under = (
            pd_tests.correlated_binomial(k, loans, pd, correlation) for k in (bads, bads - 1)
        )
        assert at <= 0.01 < under
        # Where the paper's own critical value has a tail over 1%, it is one too low.
        assert (at if tail <= 0.01 else under) == near(tail)
        # Its approximation is the limit of a vast grade, where the tail is good to 1e-4.
        vast = [
            pd_tests.correlated_binomial(k * 1e4, loans * 1e4, pd, correlation)
            for k in (rough, rough - 1)
        ]
        assert vast[0] - 1e-4 < 0.01 < vast[1] + 1e-4
    assert pd_tests.correlated_binomial(7, loans, pd, 0) == near(chance_of_at_least(7, loans, pd))


def test_the_psi_of_meliora():
    terms = drift.psi_terms(np.array([37, 33, 35]), np.array([13, 17, 15]), (0.5, 0.5))
    assert terms.sum() == near(0.02429678335063008)


def p_value_at(psi, bins, loans):
    """Of the product's test, on two samples of this size that lie this PSI apart."""
    even, signs = np.full(bins, loans / bins), np.resize([1, -1], bins)
    moved = even * (1 + signs * math.sqrt(psi))
    assert drift.psi_terms(even, moved, (0.5, 0.5)).sum() == pytest.approx(psi, rel=0.02)
    return drift.same_shares_p_value(even, moved)


def test_the_drift_test_agrees_with_the_chi_square_law_of_psi_on_full_bins():
    """From github.com/edpeyton/rpsi."""
    assert p_value_at(0.0106, 4, 500) == pytest.approx(0.44879124916932855, abs=0.005)
    assert p_value_at(0.045379466920577496, 4, 500) == pytest.approx(0.01, rel=0.05)


@pytest.mark.parametrize("loans", [1000, 10_000, 100_000])
def test_the_critical_psi_of_yurdakul_and_naranjo(loans):
    for critical, level in ((33.83795520924089, 0.05), (43.33198866692385, 0.01)):
        assert p_value_at(critical / loans, 10, loans) == pytest.approx(level, rel=0.05)


def test_the_wilson_interval_of_71_bads_in_264():
    assert wilson_interval(71 / 264, 264) == near((0.21904775511174052, 0.3254589073849246))
