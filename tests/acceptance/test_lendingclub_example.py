"""The worked example, on made-up loans in the layout of the public accepted-loans file."""

import gzip
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader

from monitor import InputError, months
from tests import books

EXAMPLE = Path(__file__).parents[2] / "examples" / "lendingclub" / "run.py"


def accepted_loans(path, count=100):
    book = books.book(months.between("2013-01", "2018-12"), count)
    random, size = np.random.default_rng(0), len(book)
    statuses = book.bad.map({0: "Fully Paid", 1: "Charged Off"})
    statuses[:20] = "Does not meet the credit policy. Status:" + statuses[:20]
    running = (book.date >= "2018") & (book.index % 4 > 0)
    loans = pd.DataFrame(
        {
            "id": 68_000_000 + book.index,
            "member_id": None,
            "loan_amnt": book.amount * 1.0,
            "term": " " + book.term + " months",
            "emp_title": "Driver, long haul",
            "home_ownership": random.choice(["RENT", "MORTGAGE", "OWN"], size),
            "annual_inc": random.lognormal(11, 0.5, size).round(-2),
            "issue_d": pd.to_datetime(book.date).dt.strftime("%b-%Y"),
            "loan_status": statuses.mask(
                running, random.choice(["Current", "Late (31-120 days)"], size)
            ),
            "purpose": random.choice(["debt_consolidation", "credit_card", "other"], size),
            "dti": book.dti.mask(book.index % 500 == 0),
            "fico_range_low": book.fico // 5 * 5,
            "fico_range_high": book.fico // 5 * 5 + 4,
            "open_acc": random.poisson(11, size) * 1.0,
            "revol_util": random.uniform(0, 100, size).round(1),
        }
    )
    totals = "".join(
        f"Total amount funded in policy code {n}: 6417608175{',' * 14}\n" for n in "12"
    )
    parts = loans[:3000].to_csv(index=False), loans[3000:].to_csv(index=False, header=False)
    path.write_bytes(gzip.compress((totals.join(parts) + totals).encode(), 1))
    return path


def test_from_the_public_files_layout_to_a_report(tmp_path, capsys):
    example, file = runpy.run_path(str(EXAMPLE)), accepted_loans(tmp_path / "accepted.csv.gz")
    example["run"](file, tmp_path / "out", whole_terms=False)
    printed = " ".join(capsys.readouterr().out.split())
    assert "2018 1,200 25%" in printed
    assert "Fitted on 5,000 loans, 2013-01 to 2017-02" in printed
    assert "Held out 1,300 loans, 2017-03 to 2018-12" in printed
    text = " ".join(
        page.extract_text() for page in PdfReader(tmp_path / "out" / "report.pdf").pages
    )
    for other in ("dti", "revol_util", "annual_inc"):
        assert f"Points by fico and {other}" in " ".join(text.replace("ﬁ", "fi").split())

    newest = example["past_their_term"](example["read"](file)).groupby("term").issue_d.max()
    assert newest.dt.strftime("%Y-%m").tolist() == ["2015-12", "2013-12"]
    with pytest.raises(InputError, match="not a whole accepted-loans file"):
        example["read"](tmp_path / "out" / "points.csv")
