"""Points tables: the plain form, and those that OptBinning and scorecardpy wrote (`peers/`)."""

import re
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import monitor
from monitor import InputError
from monitor.spec import points
from tests import books
from tests.unit.scorecard import cards

PEERS = Path(__file__).with_name("peers")
INTERCEPT = pd.read_csv(PEERS / "optbinning_scores.csv")["intercept"][0]


@pytest.mark.parametrize(
    ("table", "options"),
    [
        ("scorecardpy", []),
        ("optbinning", ["--special", "inquiries=-9"]),
        ("optbinning_intercept", ["--special", "inquiries:no file=-9", "--base-points", INTERCEPT]),
    ],
)
def test_an_imported_table_gives_the_scores_that_its_library_gave(command, table, options):
    said = command("scorecard", "import", PEERS / f"{table}.csv", *options)
    features = said[said.index("[features]") : said.index("Wrote")]
    columns = '[columns]\nid = "id"\ndate = "date"\n'
    Path("model.toml").write_text(f'name = "peer"\n{columns}{features}', encoding="utf-8")
    launch = monitor.Baseline.fit(monitor.Spec.load("model.toml"), PEERS / "loans.csv").launch
    (scores,) = launch.loans.map(lambda batch: batch.score)
    theirs = pd.read_csv(PEERS / f"{table.partition('_')[0]}_scores.csv")[table]
    assert scores == pytest.approx(theirs.to_numpy(), abs=1e-8)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("optbinning", [], "line 2.*--special inquiries=CODE"),
        ("optbinning", ["--special", "inquiries=-9", "--special", "age=1"], "no such special"),
        ("optbinning_intercept", ["--special", "inquiries:no file=-9"], "--base-points"),
        ("scorecardpy", ["--base-points", 1], "complete as it is"),
        ("loans", [], "not a points table"),
    ],
)
def test_what_a_table_leaves_out_is_never_guessed(command, table, options, message):
    with pytest.raises(InputError, match=message):
        command("scorecard", "import", PEERS / f"{table}.csv", *options)
    assert not Path("points.csv").exists()


def test_rounded_limits_are_pointed_out_and_a_pickle_is_refused(command):
    Path("card.csv").write_text('Variable,Bin,Points\nx,"(-inf, 0.12)",1\nx,"[0.12, inf)",2\n')
    assert "show_digits" in command("scorecard", "import", "card.csv")
    with pytest.raises(InputError, match="--force"):
        command("scorecard", "import", "card.csv")
    pd.read_csv("card.csv").to_pickle("card.pkl")
    with pytest.raises(InputError, match="pickles are never read"):
        command("scorecard", "import", "card.pkl")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("(660, 700)", "(660, 700]", "line 6: 'fico' has a gap or an overlap at 700"),
        ("(660, 700)", "(670, 700)", "gap or an overlap at 660"),
        ("[740, inf)", "[740, 850]", "from -inf to inf"),
        ("(660, 700)", "660-700", "line 4: '660-700' is not a range"),
        ('"(660, 700)"', "(660, 700)", "line 4.*Put quotes"),
        ("30.4", "many", "line 4, column 'points'"),
        ("30.4", "nan", "line 4: points must be a number"),
        ("36|48", "36|60.0", "line 13: '60' is given points twice"),
        ("dti,code", "dti,cod", "the kind 'cod'"),
        ("term,", "tenor,", "list it in features.categorical"),
        ("feature,kind", "variable,type", "monitor scorecard import"),
    ],
)
def test_a_fault_in_the_table_is_named(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        cards.model(tmp_path, cards.TABLE.replace(old, new))


def test_the_model_is_its_tables_content_and_needs_no_file_once_read(tmp_path):
    spec = cards.model(tmp_path)
    by_excel = pd.read_csv(tmp_path / "points.csv", dtype={"bin": str}).to_csv(
        sep=";", decimal=",", index=False, lineterminator="\r\n"
    )
    assert cards.model(tmp_path, "\ufeff" + by_excel).fingerprint == spec.fingerprint
    edited = cards.model(tmp_path, cards.TABLE.replace("30.4", "31"))
    assert edited.fingerprint != spec.fingerprint

    # A stored model file that is saved and read again takes the table beside it, not its copy.
    (tmp_path / "model.toml").write_text(spec.text)
    assert monitor.Spec.load(tmp_path / "model.toml").text == edited.text
    (tmp_path / "points.csv").unlink()
    assert monitor.Spec.parse(spec.text, tmp_path).fingerprint == spec.fingerprint
    with pytest.raises(InputError, match="cannot read the points table"):
        monitor.Spec.load(tmp_path / "model.toml")
    with pytest.raises(InputError, match=r"Spec\.load"):
        books.model(scorecard={"table": "points.csv"})


@given(st.text("ab=@|,;\"'\\\n\x7f 装", min_size=1).map(str.strip).filter(bool))
def test_any_category_survives_the_file_and_the_stored_copy(tmp_path_factory, name):
    text = points.to_csv([points.Row("term", "category", points.group([name, "z"]), 1.0)])
    spec = cards.model(tmp_path_factory.mktemp("card"), text.decode("utf-8-sig"))
    assert spec.points_table.card.features["term"].groups == [((name, "z"), 1.0)]
    assert not re.search(rb'category,"?[=@]', text)
