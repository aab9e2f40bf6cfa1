import numpy as np
import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

from monitor.cli.init import init
from monitor.errors import InputError
from monitor.intake.draft import draft
from monitor.spec import Spec
from tests.unit.intake.reading import HEADER, TODAY, lines, read


@pytest.fixture
def export():
    random, count = np.random.default_rng(1), 600
    risk = random.uniform(0.02, 0.5, count)
    bad = random.random(count) < risk
    return pd.DataFrame(
        {
            "Customer Name": [f"Person {n}" for n in range(count)],
            "contact": [f"p{n}@example.com" for n in range(count)],
            "MemberID": np.arange(count) + 7_000,
            "LoanID": np.arange(count) + 201_401,
            "birth_date": "1980-01-02",
            "last_pymnt_d": "2016-01-01",
            "app_month": random.choice([201410, 201411], count),
            "fico_score": random.integers(600, 800, count),
            "app_score": (700 - 300 * risk).round(),
            "Loan Amount": random.integers(10, 300, count) * 100,
            'income "net"': np.where(risk < 0.05, -999, random.integers(30_000, 60_000, count)),
            "branch": random.choice(["01", "02"], count),
            "verification_status": random.choice(["Verified", "No"], count),
            "recoveries": 0,
            "x9": np.where(bad, 5, np.nan),
            "loan_status": np.where(bad, "Charged Off", "Fully Paid"),
        }
    )


def drafted(frame, saved, window=0):
    path = saved(frame.to_csv(index=False))
    return path, draft(path, today=TODAY, window_months=lambda: window)


def test_roles_features_and_what_is_left_out(export, saved):
    path, found = drafted(export, saved)
    spec = Spec.parse(found.text)
    assert spec.columns.model_dump(exclude_defaults=True) == {
        "id": "LoanID",
        "date": "app_month",
        "score": "app_score",
        "exposure": "Loan Amount",
    }
    assert spec.features.numeric == ("fico_score", "Loan Amount", 'income "net"')
    assert spec.features.categorical == ("branch", "verification_status")
    assert spec.features.special == {'income "net"': (-999,)}
    assert (spec.outcome.bad, spec.outcome.closed) == (("Charged Off",), ("Fully Paid",))
    assert found.left_out == {
        "likely personal data": ["Customer Name", "contact", "birth_date"],
        "likely known only after the outcome": ["last_pymnt_d", "recoveries", "x9"],
        "an id or free text": ["MemberID"],
    }
    assert read(path, spec).receipt.rows == len(export)


@pytest.mark.parametrize(("sign", "direction"), [(1, "safer"), (-1, "riskier")])
def test_the_direction_is_what_the_data_shows(export, saved, sign, direction):
    _path, found = drafted(export.assign(app_score=export.app_score * sign), saved)
    assert Spec.parse(found.text).scale.higher_is == direction


@pytest.mark.parametrize(("name", "bad"), [("bad_12m", (1,)), ("is_good", (0,))])
def test_a_flag(export, saved, name, bad):
    export[name] = (export.pop("loan_status") == "Charged Off") == bad[0]
    _path, found = drafted(export.astype({name: int}), saved)
    spec = Spec.parse(found.text)
    assert (spec.outcome.column, spec.outcome.bad, spec.scale.higher_is) == (name, bad, "safer")


def test_accounts_scored_each_month(export, saved):
    months = [export.assign(app_month=month) for month in (201410, 201411)]
    assert Spec.parse(drafted(pd.concat(months), saved)[1].text).kind == "behaviour"


@pytest.mark.parametrize(
    ("change", "key"),
    [
        (lambda frame: frame, "window_months"),
        (lambda frame: frame.drop(columns="loan_status"), "higher_is"),
        (lambda frame: frame.drop(columns="app_month"), "date"),
        (lambda frame: frame.assign(app_month="01/10/2014", birth_date=None), "date_format"),
        (lambda frame: frame.assign(app_month="16-Jun"), "date_format"),
    ],
)
def test_what_cannot_be_known_does_not_pass(export, saved, change, key):
    _path, found = drafted(change(export), saved, window=None if key == "window_months" else 0)
    assert found.open_keys == [key]
    with pytest.raises(InputError, match=key):
        Spec.parse(found.text)


def test_a_status_of_unknown_meaning_is_pointed_out(export, saved):
    export.loc[599, "loan_status"] = "Sold"
    _path, found = drafted(export, saved)
    assert found.open_keys == ["statuses"]
    assert '# "Sold"' in found.text


def test_a_real_export_needs_only_its_window(shared):
    path = shared / "cases/files/export.csv"
    text = draft(path, today=TODAY).text.replace('window_months = "FILL IN"', "window_months = 0")
    expected = read(path, Spec.load(path.with_name("model.toml")))
    assert read(path, Spec.parse(text)) == expected


def test_the_command_never_replaces_a_file_unasked(saved, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    app, path = typer.Typer(), saved([HEADER, *lines(3)])
    app.command()(init)

    def run(*options):
        return CliRunner().invoke(app, [str(path), *options])

    first, written = run("--window-months", "12"), tmp_path / "model.toml"
    assert "window_months = 12" in first.stdout == written.read_text()
    assert "left as it is" in run().stderr
    assert isinstance(run("-o", "model.toml").exception, InputError)
    assert "FILL IN" in run("-o", "-").stdout
    assert written.read_text() == first.stdout
    assert run("-o", "model.toml", "--force").stdout == ""
    assert "FILL IN" in written.read_text()


@pytest.mark.parametrize(
    ("name", "good", "bad"), [("是否违约", "否", "是"), ("Ausfall", 0, 1), ("BAD12", "0", "1")]
)
def test_the_outcome_is_told_from_counts_and_from_other_flags(export, saved, name, good, bad):
    flags = export.pop("loan_status").eq("Charged Off").map({False: good, True: bad})
    frame = export.assign(num_defaults=export.index % 2, Nachname="Müller", **{name: flags})
    frame = frame.assign(ever90=export.index % 3 // 2).astype({name: str})
    frame.loc[0, name] = "NULL" if name == "BAD12" else ""
    path, found = drafted(frame, saved)
    spec = Spec.parse(found.text)
    assert (spec.outcome.column, spec.scale.higher_is, found.open_keys) == (name, "safer", [])
    assert "num_defaults" in spec.features.names
    assert not {"ever90", "Nachname"} & set(spec.features.names)
    assert read(path, spec).receipt.blank_statuses == 1
