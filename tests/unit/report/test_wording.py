import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.report import formats, headlines, summary, wording
from tests.unit.report.examples import check, evaluation

STEADY = {"dti": (0.02, "green")}


@pytest.mark.parametrize(
    ("features", "checks", "sentence"),
    [
        (STEADY, [], "The model is holding up"),
        ({"term": (0.3, "red")}, [], "Action is needed: “term” has shifted."),
        (
            {"term": (0.12, "amber")},
            [check("ks_drop", 0.5, "red"), check("gini_drop", 0.4, "red")],
            "Action is needed: the model ranks risk less well than at launch; “term” has",
        ),
        (STEADY, [check("calibration", 0.5, "amber")], "The model needs watching: far fewer loans"),
        (STEADY, [check("calibration", 1.7, "red")], "Action is needed: more loans went bad"),
        (STEADY, [check("volume", 0, "red")], "Action is needed: no loans arrived."),
        (STEADY, [check("ks_drop", 0.3, "insufficient")], "Nothing is in breach, but the evidence"),
    ],
)
def test_the_verdict(features, checks, sentence):
    assert wording.verdict(evaluation(features, checks)).startswith(sentence)


def test_a_green_verdict_claims_nothing_that_was_not_tested():
    early = evaluation(STEADY, [check("ks_drop", None, "not_due", why="Too early.")])
    assert early.status == "green"
    assert "untested" in wording.verdict(early)
    assert summary.untested(early) == [("Ranking", "Too early.")]


@pytest.mark.parametrize(
    ("cause", "area", "aside"),
    [
        (check("score_mismatch", 0.125, "red"), "data", "Scores unlike the points table: 12.5%"),
        (check("volume", 0.1, "amber"), "data", "Volume of loans: 0.10×"),
        (check("ks_distance", 0.25, "red"), "stability", "KS distance of scores: 0.250"),
        (check("feature_psi", 0.3, "red", "dti"), "stability", "1 of 1 features in breach"),
        (check("gini_drop", 0.3, "red"), "ranking", "Fall in Gini: 30.0%"),
    ],
)
def test_an_area_names_what_set_its_light_if_its_key_figure_did_not(cause, area, aside):
    rows = summary.areas(evaluation(STEADY, [cause | {"area": area}]))
    assert [(row.area, row.aside) for row in rows if row.is_cause] == [(area, aside)]


def test_changes_put_breaches_first_and_chance_last_and_count_a_movement_once():
    features = {"noisy": (0.9, "insufficient"), "term": (0.11, "amber")}
    result = evaluation(features, [check("ks_drop", 0.3, "red"), check("gini_drop", 0.25, "red")])
    changes = wording.biggest_changes(result)
    assert [(change.title, change.value) for change in changes] == [
        ("Fall in KS", "30.0%"),
        ("PSI of term", "0.110"),
        ("KS distance of scores", "0.040"),
    ]
    assert changes[1].sentence == "The share of “60 months” went from 10.0% at launch to 40.0%."


@pytest.mark.parametrize(("higher_is_safer", "word"), [(True, "lower"), (False, "higher")])
def test_a_rising_score_is_read_in_the_models_direction(higher_is_safer, word):
    about = {"higher_is_safer": higher_is_safer}
    result = evaluation(STEADY, [check("score_psi", 0.3, "red")], about)
    assert headlines.score(result).endswith(f"{word} risk")


def test_customary_bands_start_above_their_limits():
    assert [wording.ks_band(ks) for ks in (0.3, 0.31, 0.51)] == ["weak", "usable", "strong"]
    assert [wording.auc_band(auc) for auc in (0.7, 0.71, 0.81)] == ["weak", "acceptable", "good"]


def test_figures():
    assert formats.number(-1234.56, 1) == "−1,234.6"
    assert formats.number(-0.0001, 2, signed=True) == "0.00"
    assert [formats.percent(share) for share in (None, 0, 1e-5)] == ["–", "0.0%", "<0.1%"]
    assert [formats.brief(value) for value in (0.25, 42500, 3e6)] == ["0.25", "42.5k", "3m"]


@given(st.text(), st.integers(6, 60))
def test_shortened_text_fits(text, room):
    for cut in (formats.shorten(text, room), formats.clip(text, room)):
        assert formats.width(cut) <= room + 1e-9
        assert cut == text or "…" in cut
