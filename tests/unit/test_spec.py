import pytest

from monitor import InputError, Spec
from monitor.spec.outcome import Meaning
from tests import books

POINTS = {"score": "score"}


def test_the_smallest_file(tmp_path):
    path = tmp_path / "model.toml"
    path.write_text('name = "a"\n[columns]\nid = "i"\ndate = "d"\npd = "p"\n', "utf-8-sig")
    spec = Spec.load(path)
    assert (spec.outcome, spec.kind, spec.folder) == (None, "application", tmp_path.resolve())


def test_an_unknown_key_names_its_line_and_the_nearest_known_one():
    text = books.model_text(outcome={"pool_month": 2})
    line = text.splitlines().index("pool_month = 2") + 1
    with pytest.raises(InputError, match=rf"line {line}: outcome\.pool_month: .*'pool_months'"):
        Spec.parse(text)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"name": "a b"}, "letters, digits"),
        ({"name": None}, "name: this key is required"),
        ({"kind": "fraud"}, "'behaviour'"),
        ({"timezone": "Mars"}, "not a time zone"),
        ({"lending_ended": "May"}, "YYYY-MM"),
        ({"columns": {"pd": None}}, "pd, score, or both"),
        ({"columns": "id"}, "must be a table"),
        ({"scale": books.SCALE}, "needs columns.score"),
        ({"columns": POINTS, "scale": {"pdo": 20}}, "give all of"),
        ({"columns": POINTS, "scale": books.SCALE | {"pdo": -20}}, "greater than 0"),
        ({"columns": POINTS, "scale": books.SCALE | {"higher_is": "riskier"}}, "rises with safety"),
        ({"features": {"numeric": "dti"}}, "must be a list"),
        ({"features": {"categorical": ["DTI"]}}, "listed twice"),
        ({"features": {"special": {"term": [0]}}}, "not listed in numeric"),
        ({"outcome": {"window_months": None}}, "window_months: this key is required"),
        ({"outcome": {"window_months": -1}}, "not -1"),
        ({"outcome": {"pool_months": 0}}, "not 0"),
        ({"outcome": {"bad": []}}, "outcome.bad"),
        ({"outcome": {"bad": ["Late"], "good": ["late"]}}, "both bad and good"),
        ({"outcome": {"good": [" "]}}, "always unknown"),
        ({"terrain": {"pairs": [["fico", "age"]]}}, "two names from"),
        ({"thresholds": {"score_psi": {"amber": 0.3}}}, "must not be above red"),
        ({"thresholds": {"ks_drop": {"amber": 10, "red": 20}}}, "write 0.2 for 20%"),
        ({"thresholds": {"calibration": {"amber": 0.25}}}, "ratios to expected bads"),
        ({"thresholds": {"gini_dorp": {"amber": 0.1}}}, "'gini_drop'"),
    ],
)
def test_a_mistake_is_named(changes, message):
    with pytest.raises(InputError, match=message):
        books.model(**changes)


@pytest.mark.parametrize(
    ("content", "message"), [(None, "cannot read"), (b"\xff\xfe", "UTF-8"), (b"name = a", "line 1")]
)
def test_a_file_that_cannot_be_read(tmp_path, content, message):
    path = tmp_path / "model.toml"
    if content:
        path.write_bytes(content)
    with pytest.raises(InputError, match=rf"model\.toml.*{message}"):
        Spec.load(path)


def test_a_threshold_keeps_the_defaults_that_it_does_not_name():
    limits = books.model(thresholds={"calibration": {"red": 2}}).thresholds.calibration
    assert (limits.cautious, limits.amber, limits.red) == (0.67, 1.25, 2)


def test_statuses_match_as_categories_do():
    meanings = [books.model().outcome.meaning(status) for status in ("1.0", " TRUE", False, "2")]
    assert meanings == [Meaning.BAD, Meaning.BAD, Meaning.GOOD, None]


def test_with_both_outputs_points_are_monitored_only_if_they_have_a_scale():
    assert books.model(columns=POINTS).score_key == "pd"
    assert books.model(columns=POINTS, scale=books.SCALE).score_key == "score"


def test_the_fingerprint_follows_only_what_a_result_depends_on():
    plain = books.model().fingerprint
    assert books.model(timezone="UTC", schedule={"report_day": 9}).fingerprint == plain
    assert books.model(outcome={"pool_months": 2}).fingerprint != plain
