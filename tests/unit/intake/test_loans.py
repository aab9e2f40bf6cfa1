import uuid
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor import rows
from monitor.intake import limits
from monitor.intake.doubles import Doubles
from tests.unit.intake.reading import HEADER, cells, lines, model, read, refusal, table


@pytest.mark.parametrize(
    ("given_id", "kept"),
    [
        (" 007 ", "007"),
        ("1234567890123456789", "1234567890123456789"),
        (1234567890123456789, "1234567890123456789"),
        (123.0, "123"),
        (123456789012345.0, "123456789012345"),
        ("123.0", "123"),
        ('="007"', "007"),
        ("12E45", "12E45"),
        (uuid.UUID(int=1), "00000000-0000-0000-0000-000000000001"),
    ],
)
def test_ids_are_exact_text(given_id, kept):
    assert read(table(id=[given_id])).loans["id"] == [kept]


@pytest.mark.parametrize("ids", [["1.2E+17"], ["1,23457E+11"], [1.2e17], np.float32([2**24])])
def test_ids_that_lost_digits_are_refused(ids):
    assert "ids as text" in refusal(table(id=ids))


def test_blank_ids_are_refused_but_are_not_doubles():
    message = refusal(table(id=["a", " ", None], income=[1, 2, 3]))
    assert [line.partition(",")[2] for line in message.splitlines()] == [
        f" row {row}, column 'id': the id is blank. Fill it in, or remove the row."
        for row in (2, 3)
    ]


@pytest.mark.parametrize(
    ("values", "kept"),
    [
        ([" Car ", "NA", "NULL", " ", ""], [" Car ", "NA", "NULL", None, None]),
        ([36.0, 1.5, float("nan")], ["36", "1.5", None]),
        ([True, None], ["True", None]),
    ],
)
def test_categories_keep_their_spelling(values, kept):
    assert read(table(purpose=values)).loans["text:purpose"] == kept


def test_a_blank_score_is_null_but_some_row_must_have_one():
    assert read(table(pd=[None, 0.1])).loans["pd"] == [None, 0.1]
    assert "no row has a score" in refusal(table(pd=[None, None]))


@pytest.mark.parametrize("weight", [0.0, -1.0, None])
def test_weights_are_positive(weight):
    assert "row 2, column 'w'" in refusal(table(w=[2, weight]), model(columns='weight = "w"'))


def test_missing_and_doubled_columns_are_listed_together(saved):
    message = refusal(saved(["id,day,PD ,pd,incme,status"]))
    assert "'pd' is there 2 times" in message
    assert "no column 'income'. The nearest is 'incme'" in message
    assert "no column 'purpose'" in message


def test_a_baseline_may_lack_ids_dates_weights_and_kept_columns(small_batches):
    spec = model(columns='weight = "w"\nkeep = ["branch"]')
    bare = table(6).drop_columns(["id", "day"])
    loans = read(bare, spec, baseline=True).loans
    assert list(loans) == ["id", "date", "pd", "number:income", "text:purpose"]
    assert (loans["id"], loans["date"]) == (list("123456"), [None] * 6)
    assert len(refusal(bare, spec).splitlines()) == 4


def test_a_row_given_twice_is_dropped_and_counted(small_batches, saved):
    again = "L1,15.10.2014,25%,1.0, CAR ,paid"
    found = read(saved([HEADER, *lines(2), again, *lines(9)[2:], again]))
    assert found.loans["id"] == found.outcomes["id"] == [f"L{n}" for n in range(9)]
    assert (found.receipt.rows, found.receipt.duplicates) == (11, 2)


@pytest.mark.parametrize("other", ["0.5,1,car,Paid", "0.25,1,car,Charged Off"])
def test_one_id_with_two_rows_names_both_lines(small_batches, saved, other):
    message = refusal(saved([HEADER, *lines(20), f"L1,2014-10-15,{other}"]))
    assert "line 22: the id 'L1' is also on line 3" in message


def test_a_recurring_account_is_a_loan_each_month():
    spec = model('kind = "behaviour"')
    found = read(table(id=["a", "a"], day=["2014-10-01", "2014-11-01"]), spec)
    assert found.outcomes["date"] == [date(2014, 10, 1), date(2014, 11, 1)]
    assert "also on row 1" in refusal(table(id=["a", "a"], day=["2014-10-01", "2014-10-02"]), spec)


@given(st.lists(st.lists(st.tuples(st.integers(0, 12), st.integers(0, 1))), max_size=6))
def test_doubles_agree_with_a_dictionary(batches):
    doubles, firsts, line = Doubles(), {}, 0
    for batch in batches:
        numbers = np.arange(line, line := line + len(batch))
        keys, contents = np.array(batch, np.uint64).reshape(-1, 2).T
        found = doubles.see(keys << np.uint64(38), contents, numbers)
        known = [firsts.setdefault(k, (c, n)) for (k, c), n in zip(batch, numbers, strict=True)]
        assert found.first.tolist() == [at == n for (_, at), n in zip(known, numbers, strict=True)]
        clashes = [row for row, (content, _) in enumerate(known) if content != batch[row][1]]
        assert found.clashes.tolist() == clashes
        assert found.earlier_lines.tolist() == [known[row][1] for row in clashes]


def test_several_problems_come_in_one_message():
    faulty = table(day=["never"] + ["2014-10"] * 9, income=["x"] * 10, status=["Lost"] * 10)
    message = refusal(faulty)
    assert all(part in message for part in ("'never'", "'x'", "'Lost'", "at least 7 more"))


def test_batches_may_differ_in_type():
    first = table(id=[1], income=pa.nulls(1), purpose=[36]).to_batches()
    second = table(id=["2"], income=["1.5"], purpose=[60.0], day=[date(2014, 1, 2)]).to_batches()
    loans = read(iter(first + second)).loans
    assert (loans["number:income"], loans["text:purpose"]) == ([None, 1.5], ["36", "60"])


def test_a_pandas_frame_of_objects_with_ids_as_its_index():
    frame = pd.DataFrame(cells(income=[1.234, "2,5", None], purpose=[36, "x", np.nan]))
    loans = read(frame.astype({"purpose": "category"}).set_index("id")).loans
    assert loans["number:income"] == [1.234, 2.5, None]
    assert loans["text:purpose"] == ["36", "x", None]


@pytest.mark.parametrize("source", [None, [1], {"id": [1]}, table(purpose=[[1]]), table(day=[[1]])])
def test_what_is_no_table_of_cells_is_refused(source):
    assert refusal(source).startswith("table")


def test_limits_on_cells_and_categories(monkeypatch, small_batches):
    assert "2,000 characters" in refusal(table(purpose=["x" * 2001]))
    vast = pa.array(["car", "x" * 2001, "x" * 2001]).dictionary_encode()
    assert "row 2, column 'purpose'" in refusal(table(purpose=vast))
    assert "NUL" in refusal(table(purpose=["a\0b"]))
    monkeypatch.setattr(limits, "CATEGORIES", 5)
    assert "over 5 categories" in refusal(table(purpose=list("abcdef")))


def test_a_long_input_is_searched_for_doubles_in_few_runs(monkeypatch):
    monkeypatch.setattr(rows, "BATCH_ROWS", 10)
    doubles, numbers = Doubles(), np.arange(10_000)
    keys = rows.mix(numbers.astype(np.uint64))
    for part in numbers.reshape(1000, 10):
        assert doubles.see(keys[part], keys[part], part).first.all()
    assert len(doubles._runs) < 200
    again = doubles.see(keys, ~keys, numbers)
    assert (again.first.any(), again.earlier_lines.tolist()) == (False, numbers.tolist())
