"""Segments, groups, a challenger, and migration between grades."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from scipy.stats import norm

import monitor
from monitor.analysis import lights
from monitor.analysis.lights import Evidence, Finding, holm
from monitor.report import html
from monitor.spec.thresholds import Limits
from tests import books

SEGMENTED = books.model(segments={"columns": ["channel"]})
PARTS = ["stability", "ranking", "calibration", "segments"]


def channels(seed, **phone):
    parts = {
        "web": books.loans(9000, seed=seed),
        "phone": books.loans(1000, seed=seed + 1, **phone),
        "post": books.loans(4, seed=seed + 2),
    }
    return pd.concat(t.assign(channel=name, id=t.id + name) for name, t in parts.items())


LAUNCH = channels(10).drop(columns="date")


def statuses(result):
    return {s["label"]: s["status"] for s in result["segments"][0]["segments"]}


def test_a_segment_too_small_to_judge_does_not_hold_back_the_run():
    result = books.evaluate(SEGMENTED, LAUNCH, channels(0), only=PARTS)
    assert statuses(result)["post"] == "insufficient"
    assert (statuses(result)["web"], result["status"]) == ("green", "green")
    assert [c["name"] for c in result["checks"] if c["area"] == "segments"] == ["segments"]


def test_a_tiny_segments_noise_is_not_printed():
    loans, launch = channels(0), LAUNCH.copy()
    for table, bads in ((launch, [0, 1, 0, 1]), (loans, [1, 0, 0, 0])):
        table.loc[table.channel == "post", ["pd", "bad"]] = np.c_[[0.1, 0.2, 0.3, 0.4], bads]
    result = monitor.Baseline.fit(SEGMENTED, launch).evaluate(loans, only=PARTS).evaluation
    web, phone, post = result.segments[0].segments
    assert (web.thin, phone.thin, post.gini, post.checks[1].value) == ([], [], -1, 3)
    row = html.document(result).partition(">post<")[2].partition("</tr>")[0]
    assert re.findall(r"<td>(.*?)</td>", row)[2:] == ["–", "4", "1", "–", "–", "–"]


def test_one_green_segment_does_not_speak_for_many_that_are_undecided():
    def cut(table):
        return table.assign(channel=np.where(table.index < 3000, "web", table.index % 29))

    loans = books.loans(8000)
    result = books.evaluate(SEGMENTED, cut(books.launch(8000)), cut(loans), only=PARTS)
    assert (statuses(result)["web"], result["lights"]["segments"]) == ("green", "insufficient")
    assert result["status"] == "green"


@pytest.mark.parametrize(
    ("story", "name"),
    [
        ({"worse": 2}, "segment_calibration"),
        ({"signal": 0.1}, "segment_gini_drop"),
        ({"shift": 0.8}, "segment_score_psi"),
    ],
)
def test_a_fault_in_one_segment_is_red_while_the_whole_book_is_not(story, name):
    result = books.evaluate(SEGMENTED, LAUNCH, channels(0, **story), only=PARTS)
    assert books.check(result, name, "channel = phone")["status"] == "red"
    assert {area for area, light in result["lights"].items() if light == "red"} == {"segments"}
    assert (statuses(result)["phone"], statuses(result)["web"]) == ("red", "green")


def test_a_segment_is_judged_on_its_pds_when_launch_lacks_the_column():
    launch = LAUNCH.drop(columns="channel")
    result = books.evaluate(SEGMENTED, launch, channels(0, worse=2), only=PARTS)
    phone = result["segments"][0]["segments"][1]
    assert [(c["name"], c["status"]) for c in phone["checks"]] == [("segment_calibration", "red")]
    assert phone["baseline_share"] is None


def test_holm_with_shares():
    assert holm([0.02, 0.02, 0.5], 0.05, [1, 0.5, 0.5]) == [True, True, False]
    assert holm([0.03, 0.02, 0.5], 0.05, [1, 0.5, 0.5]) == [False, False, False]


@pytest.mark.parametrize("areas", [["ranking"] * 2 + ["calibration"], ["calibration"], []])
def test_early_warnings_and_matured_checks_share_one_allowance(areas):
    def alarms(chosen, p_value):
        found = [
            Finding(
                "",
                area,
                9,
                Limits(amber=1, red=2),
                "",
                Evidence(p_value if n == chosen else 1, False),
            )
            for n, area in enumerate([*areas, "early", "early"])
        ]
        return lights.judge_performance(found[:-2], found[-2:])[chosen].status == "red"

    steps = np.linspace(0, 0.015, 301)
    spent = sum(max(p for p in steps if alarms(n, p)) for n in range(len(areas) + 2))
    assert 0.0147 < spent <= 0.015 + 1e-12


def test_groups_get_approval_ratios_and_calibration():
    loans = books.loans(3000)
    loans["age"] = np.select([loans.pd < 0.015, loans.dti > 20], ["tiny", "young"], "old")
    spec = books.model(segments={"groups": ["age"]}, decisions={"cut_off": 0.15})
    result = books.evaluate(spec, books.launch(500), loans, only="segments")
    (grouping,), rates = result["groups"], (loans.pd <= 0.15).groupby(loans.age).mean()
    assert (grouping["reference"], result["checks"]) == ("old", [])
    for group in grouping["groups"]:
        own = loans[loans.age == group["label"]]
        assert group["approval_ratio"] == pytest.approx(rates[group["label"]] / rates["old"])
        assert group["calibration"] == pytest.approx(own.bad.sum() / own.pd.sum())
    young = grouping["groups"][1]
    assert young["approval_ratio_interval"][0] < young["approval_ratio"]
    assert young["approval_ratio"] < young["approval_ratio_interval"][1] < 1


def test_the_paired_test_matches_delong_written_out_in_full():
    loans = books.loans(700).round({"pd": 2})
    noise = np.random.default_rng(0).normal(0, 0.7, 700)
    loans["rival"] = (-logit(loans.pd.clip(0.001)) + noise).round(1).where(loans.index >= 100)
    spec = books.model(challenger={"column": "rival", "higher_is": "safer"})
    found = books.evaluate(spec, books.launch(300), loans, only="challenger")["challenger"]
    both = loans.dropna()
    bad = both.bad.to_numpy() == 1
    old, new = (
        (1 + np.sign(risk[bad, None] - risk[~bad])) / 2
        for risk in (both.pd.to_numpy(), -both.rival.to_numpy())
    )
    gains = new - old
    error = np.sqrt(sum(gains.mean(n).var(ddof=1) / gains.shape[1 - n] for n in (0, 1)))
    assert (found["champion_auc"], found["challenger_auc"]) == pytest.approx(
        (old.mean(), new.mean())
    )
    assert found["p_value"] == pytest.approx(2 * norm.sf(abs(gains.mean()) / error))


def test_the_swap_set_turns_down_as_many_with_each_score():
    loans = books.loans(1000)
    loans["rival"] = loans.dti + np.arange(1000) * 1e-6
    spec = books.model(
        challenger={"column": "rival", "higher_is": "riskier"}, decisions={"cut_off": 0.2}
    )
    result = books.evaluate(spec, books.launch(300), loans, only="challenger")
    swaps, old = result["challenger"]["swap_set"], loans.pd <= 0.2
    new = loans.rival.rank() <= old.sum()
    for name, chosen in (("swapped_in", new & ~old), ("swapped_out", old & ~new)):
        assert (swaps[name]["loans"], swaps[name]["bads"]) == (
            chosen.sum(),
            loans.bad[chosen].sum(),
        )


def test_migration_follows_each_account_from_last_month():
    def month(name, **pds):
        return books.table(name, id=list(pds), pd=list(pds.values()), bad=0)

    loans = pd.concat(
        [
            month("2024-04", a=0.5, gone=0.5),
            month("2024-05", a=0.01, b=0.01, c=0.5, d=0.01, left=0.5),
            month("2024-06", d=0.02, c=0.01, b=0.5, a=0.5, new=0.01),
        ]
    )
    spec = books.model(kind="behaviour", features=None, grades={"pd_up_to": {"A": 0.1, "B": 1}})
    moves = books.evaluate(spec, books.launch(200), loans, only="migration")["migration"]
    assert (moves["grades"], moves["accounts"]) == (["B", "A"], [[0, 1], [2, 1]])
    assert (moves["left"], moves["joined"]) == ([1, 0], [0, 1])
    assert (moves["worsened"], moves["stayed"], moves["improved"]) == (0.5, 0.25, 0.25)


def test_a_plain_model_has_none_of_these_parts_and_reads_no_more_months():
    spec = books.model(outcome={"window_months": 12})
    assert spec.months_used("2024-06") == ["2023-06", "2024-06"]
    result = books.evaluate(books.model(), books.launch(300), books.loans(300))
    parts = ("decisions", "early_warning", "migration", "segments", "groups", "challenger")
    assert not any(result[part] for part in parts)
    assert not {"early", "segments"} & set(result["lights"])
