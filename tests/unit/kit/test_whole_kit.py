"""Books with every option on: weights, false alarms, early warning, odd input, and the report."""

import io
import json
import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pypdf import PdfReader

import monitor
from benchmarks.simulation import kit, kit_books
from benchmarks.simulation.kit_books import Story
from monitor import months, spool
from monitor.report import html, pdf
from monitor.result import Evaluation
from tests import books
from tests.unit.analysis.test_invariance import flat

KIT = (
    "calibration_tests",
    "decisions",
    "early_warning",
    "migration",
    "segments",
    "groups",
    "challenger",
)
PARTS = [
    "stability",
    "ranking",
    "calibration",
    "decisions",
    "early",
    "migration",
    "segments",
    "challenger",
]
# These rest on how many independent loans there are, which repeating a row overstates.
EVIDENCE = ("_p", "p_value", "interval", "hosmer", "spiegelhalter", "auc_test", "why", "status")
EVIDENCE += ("/thin/",)


def drawn(kind, loans=250):
    random, story = np.random.default_rng(3), Story(loans, 0.15, kind)
    book = story.draw(random, months.between("2023-04", "2024-06"), doubled_from="2023-12")
    tables = kit_books.launch_table(random, story), kit_books.seen_at_end_of(book, "2024-06")
    return story.spec, *(pa.table(table).to_pandas() for table in tables)


@pytest.fixture(scope="module", params=["application", "behaviour"])
def book(request):
    spec, launch, loans = drawn(request.param)
    weights = [
        1 + t.id.astype(int) % 3 + 2 * t.bad_date.notna() * (not spec.recurring)
        for t in (launch, loans)
    ]
    launch, loans = (t.assign(weight=w) for t, w in zip((launch, loans), weights, strict=True))
    return spec, launch, loans, figures(spec, launch, loans)


def figures(spec, launch, loans):
    result = books.evaluate(spec, launch, loans, only=PARTS)
    return flat({part: result[part] for part in (*KIT, "checks")})


def test_whole_weights_give_the_estimates_of_repeated_rows(book):
    spec, launch, loans, weighted = book

    def repeated(table):
        rows = table.loc[table.index.repeat(table.weight)]
        return rows.assign(
            id=rows.id + "-" + rows.groupby(level=0).cumcount().astype(str), weight=1
        )

    def estimates(found):
        kept = (path for path in found if not path.startswith("/checks"))
        return {path: found[path] for path in kept if not any(word in path for word in EVIDENCE)}

    assert len(estimates(weighted)) > 700
    found = figures(spec, repeated(launch), repeated(loans))
    assert estimates(found) == pytest.approx(estimates(weighted))


def test_scaling_all_weights_changes_no_light_and_no_test(book):
    spec, launch, loans, plain = book
    factor = 0.001 if spec.recurring else 37.5
    scaled = figures(spec, *(t.assign(weight=t.weight * factor) for t in (launch, loans)))
    unitless = re.compile(r"status|_p$|interval|rate|/\w*ratio(n)?$|value|auc|gini")
    paths = list(filter(unitless.search, plain))
    assert {path: scaled[path] for path in paths} == pytest.approx({p: plain[p] for p in paths})


def test_row_order_and_batch_size_change_nothing(book, monkeypatch):
    spec, launch, loans, plain = book
    add = spool.Spool.add

    def add_in_pieces(self, batch):
        for start in range(0, len(batch), 1100 if len(batch) > 500 else 140):
            add(self, batch.slice(start, 1100 if len(batch) > 500 else 140))

    monkeypatch.setattr(spool.Spool, "add", add_in_pieces)
    shuffled = (table.sample(frac=1, random_state=0) for table in (launch, loans))
    assert figures(spec, *shuffled) == pytest.approx(plain)


ODD = {
    "one loan a month": lambda t: t.groupby("date").head(1),
    "no loans this month": lambda t: t[t.date < t.date.max()],
    "only this month": lambda t: t[t.date == t.date.max()],
    "no bads": lambda t: t.assign(status="current", bad_date=None, fpd=0),
    "all bad": lambda t: t.assign(status="bad", bad_date=t.date, fpd=1),
    "PDs of 0 and 1": lambda t: t.assign(pd=t.index % 2),
    "one score": lambda t: t.assign(pd=0.5, rival=1),
    "all declined": lambda t: t.assign(decision="no"),
    "blanks": lambda t: t.assign(
        pd=t.pd.where(t.index % 2 > 0), channel=None, sex=None, rival=None
    ),
}


@pytest.mark.parametrize("kind", ["application", "behaviour"])
def test_odd_books_give_strict_json_and_a_report(kind):
    spec, launch, loans = drawn(kind, 40)
    bare = launch[launch.date == launch.date.min()].drop(
        columns=["date", "decision", "channel", "partner", "sex", "rival", "fpd"]
    )
    full, bare = (monitor.Baseline.fit(spec, table) for table in (launch, bare))
    for baseline, odd in [(bare, pd.DataFrame.copy), *((full, odd) for odd in ODD.values())]:
        result = baseline.evaluate(odd(loans), "2024-06", only=PARTS)
        stored = Evaluation.model_validate_json(json.dumps(result.to_dict(), allow_nan=False))
        assert "None" not in html.document(stored).replace("None.", "").replace("None of", "")


def test_the_report_has_every_section_and_page_one_stays_one_page():
    spec, launch, loans = drawn("behaviour")
    loans["channel"] = loans.channel.replace("web", "<b>web</b>")
    evaluation = (
        monitor.Baseline.fit(spec, launch).evaluate(loans, only=[*PARTS, "ridges"]).evaluation
    )
    pages = [page.extract_text() for page in PdfReader(io.BytesIO(pdf.render(evaluation))).pages]
    assert "Read with care" in pages[0]
    text = " ".join(" ".join(pages).split())
    for words in (
        "Jeffreys",
        "Vintage curves",
        "cannot see a change",
        "Low-side",
        "Swap set",
        "Gone",
        "<b>web</b>",
    ):
        assert words in text


@pytest.mark.parametrize("kind", ["application", "behaviour"])
def test_an_unchanged_book_seldom_alarms(kind):
    assert (
        kit.false_alarms(np.random.default_rng(1), Story(300, 0.1, kind), 20)["amber or red"]
        <= 0.05
    )


def test_the_vintage_curve_warns_six_months_before_the_outcome_does():
    vintage, outcome = kit.first_warnings(np.random.default_rng(1), Story(3000, 0.1))
    assert vintage + 6 <= outcome < 16
