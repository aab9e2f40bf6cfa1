"""A ridge's rule selects exactly the counted loans from the user's own table."""

import json
import sqlite3
from contextlib import closing

import numpy as np
import psycopg
import pytest
from psycopg import sql

import monitor
from tests import books
from tests.unit.ridges.stories import plant

NAMES = [
    ("dti", "term"),
    ('debt "ratio" %s; --', "it's `a` 渠道 @x"),
    ("select", "a\\b:c?#"),
]
SPELLINGS = [
    "O'Neil \\",
    " o'neil \\ ",
    "O'NEIL \\",
    'a"`b; --',
    "@x & 100%",
    "36",
    "36.0",
    "渠道",
    "",
    "  ",
    None,
]
REGIONS = {
    "range around a code": [(0, "at_most = 12.5")],
    "open range": [(0, "above = -1000, below = 1e-7")],
    "range, code or blank": [
        (0, "at_least = 25, values = [-999], missing = true"),
        (1, "values = [36]"),
    ],
    "spelled three ways": [(1, """values = ["o'neil \\\\", "@x & 100%", "never seen"]""")],
    "blank or quoted": [
        (0, "missing = true"),
        (1, """values = ['a"`b; --', "渠道"], missing = true"""),
    ],
}


def table(names, count, seed):
    random = np.random.default_rng(seed)
    loans = books.loans(count, seed=seed)
    loans["term"] = np.array(SPELLINGS, object)[random.integers(len(SPELLINGS), size=count)]
    loans["dti"] = np.choose(
        random.integers(10, size=count).clip(0, 3), [np.nan, -999, 0, loans.dti]
    )
    if seed:
        loans = plant(
            loans,
            lambda loans: loans.term.isin(SPELLINGS[:3]) & (loans.dti <= 14) & (loans.dti >= 0),
            6,
        )
    return loans.rename(columns=dict(zip(("dti", "term"), names, strict=True)))


def model(names):
    number, category = (json.dumps(name) for name in names)
    lines = [
        books.model_text(features=None),
        f"[features]\nnumeric = [{number}]\ncategorical = [{category}]",
        f"special = {{ {number} = [-999] }}",
    ]
    for name, parts in REGIONS.items():
        where = (f"{{ feature = {(number, category)[i]}, {test} }}" for i, test in parts)
        lines.append(f'[[ridges.watch]]\nname = "{name}"\nwhere = [{", ".join(where)}]')
    return monitor.Spec.parse("\n".join(lines))


@pytest.mark.parametrize("names", NAMES, ids=["plain", "quotes", "keyword"])
def test_every_form_selects_the_counted_loans(database_url, names):
    launch, loans = table(names, 6000, 0).drop(columns="date"), table(names, 6000, 1)
    watching = model(names)
    searching = watching.model_copy(update={"ridges": type(watching.ridges)()})
    watched, found = (
        monitor.Baseline.fit(spec, launch).evaluate(loans, books.MONTH).evaluation
        for spec in (watching, searching)
    )
    cards = [*found.ridges, *watched.ridge_search.watched]
    assert len(cards) == 1 + len(REGIONS)
    assert set(cards[0].conditions[1].spellings) == set(SPELLINGS[:3])

    own = loans[[*names, "bad"]]
    rows = own.astype(object).where(own.notna(), None).to_numpy().tolist()
    with psycopg.connect(database_url) as postgres, closing(sqlite3.connect(":memory:")) as lite:
        create = sql.SQL("CREATE TABLE loans ({} numeric, {} text, bad integer)")
        create = create.format(*map(sql.Identifier, names)).as_string(postgres)
        postgres.execute(create)
        with postgres.cursor().copy("COPY loans FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
        lite.execute(create)
        lite.executemany("INSERT INTO loans VALUES (?, ?, ?)", rows)
        for card in cards:
            query = f"SELECT count(*), sum(bad) FROM loans WHERE {card.sql}"
            held = own.query(card.pandas)
            assert card.loans > 0
            assert postgres.execute(query).fetchone() == (card.loans, card.bads), card.sql
            assert lite.execute(query).fetchone() == (card.loans, card.bads), card.sql
            assert (len(held), held.bad.sum()) == (card.loans, card.bads), card.pandas


def test_a_numeric_column_of_categories_is_matched_too(database_url):
    def with_blanks(loans):
        return loans.assign(term=loans.term.astype("Int64").where(loans.index % 9 > 0))

    where = '{ feature = "term", values = [60], missing = true }'
    watch = f'[[ridges.watch]]\nname = "a"\nwhere = [{where}]'
    baseline = monitor.Baseline.fit(monitor.Spec.parse(books.model_text() + watch), books.launch())
    loans = with_blanks(books.loans(500))
    (card,) = baseline.evaluate(loans, books.MONTH).evaluation.ridge_search.watched
    terms = loans.term.astype(object).where(loans.term.notna(), None).tolist()
    with psycopg.connect(database_url) as postgres:
        query = f"SELECT count(*) FROM unnest(%s::int[]) AS loans (term) WHERE {card.sql}"
        assert postgres.execute(query, [terms]).fetchone() == (card.loans,)
    assert len(loans.query(card.pandas)) == card.loans == (loans.term.fillna(60) == 60).sum()
