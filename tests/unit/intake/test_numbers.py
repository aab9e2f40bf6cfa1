from decimal import Decimal

import pyarrow as pa
import pytest

from monitor.errors import InputError
from monitor.intake import kept
from monitor.spec import Field
from tests.unit.intake.reading import HEADER, model, read, refusal, table

COMMA = model(more='[input]\ndecimal = ","')


def incomes(values, spec=None, **others):
    return read(table(income=values, **others), spec).loans["number:income"]


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("$1,200.00", 1200),
        ("1.200,50 €", 1200.5),
        ("1\u202f200,5", 1200.5),
        ("1'200.50", 1200.5),
        ("12,34,567.5", 1234567.5),
        ("1,234,567", 1234567),
        ("1.234.567", 1234567),
        ("0,123", 0.123),
        (" 13.5% ", 13.5),
        ("13,5 %", 13.5),
        ("(1,200.50)", -1200.5),
        ("-$5", -5),
        ("$(5)", -5),
        ("12-", -12),
        ("−3", -3),
        ("1,5E-03", 0.0015),
        *((blank, None) for blank in ("NULL", "N/A", "#N/A", ".", "NA", "nan", " ", "")),
    ],
)
def test_a_number_as_people_write_it(text, number):
    assert incomes([text, "7"]) == [number, 7]


@pytest.mark.parametrize(
    "text",
    ["about 5", "5 to 6", "1,23,4", "1.2.3", "-", "(5", "--5", "-5-", "12 34", "#DIV/0!", "5k"],
)
def test_other_text_is_refused(text):
    assert f"row 2, column 'income': {text!r} is not a number" in refusal(table(income=["1", text]))


@pytest.mark.parametrize("values", [["inf"], ["1e999"], [float("-inf")]])
def test_infinity_is_refused(values):
    assert "infinite" in refusal(table(income=values))


def test_typed_columns_are_exact():
    assert incomes([float("nan"), 1.234]) == [None, 1.234]
    assert incomes([Decimal("1.118"), Decimal("13.980")]) == [1.118, 13.98]
    assert incomes([True, False]) == [1, 0]
    assert incomes(pa.array(["1", "2"]).dictionary_encode()) == [1, 2]


def test_a_percentage_is_a_fraction_in_a_pd():
    assert read(table(pd=["13.5%", "0.07", "2.9%"])).loans["pd"] == [0.135, 0.07, 0.029]


def test_a_pd_out_of_range_is_refused():
    assert "looks like a percentage" in refusal(table(pd=[4.5, 0.3]))
    assert "columns.score" in refusal(table(pd=[640]))


def test_a_mark_that_nothing_settles_is_refused():
    message = refusal(table(income=["900", "1,234"], pd=[0.1, 0.2]))
    assert "row 2, column 'income': '1,234'" in message
    assert 'decimal = ","' in message


def test_the_setting_settles_only_what_the_cells_do_not():
    assert incomes(["1,234"], COMMA, pd=[0.1]) == [1.234]
    assert incomes(["1.234"], COMMA, pd=[0.1]) == [1234]
    assert incomes(["1.234"], COMMA, pd=["0.1"]) == [1.234]
    assert incomes(["1,234"], model(more='[input]\ndecimal = "."'), pd=[0.1]) == [1234]


def test_other_columns_settle_the_mark():
    assert incomes(["45,000"], pd=["0.25"]) == [45000]
    assert incomes(["45.000"], pd=["0,25"]) == [45000]


def test_a_lone_point_is_trusted_only_between_commas(saved):
    text = f"{HEADER}\nL1,2014-10-15,0,45.000,car,Paid\n"
    assert read(saved(text)).loans["number:income"] == [45]
    assert "decimal mark" in refusal(saved(text.replace(",", ";")))


@pytest.mark.parametrize(("last", "first"), [("2,5", 1234), ("2.5", 1.234), ("1.000.000", 1234)])
def test_a_late_cell_settles_the_batches_before_it(small_batches, last, first):
    assert incomes(["1.234"] * 13 + [last], pd=[0.1] * 14)[:13] == [first] * 13


@pytest.mark.parametrize("values", [["1.5"] * 9 + ["1,5"], ["1,5"] * 8 + ["1.5"] * 4])
def test_two_marks_in_a_column_are_refused(small_batches, values):
    assert "Write all numbers in one way" in refusal(table(income=values))


def test_a_kept_column_that_becomes_numeric_follows_the_same_rules():
    field = Field("number:income", "income")
    assert kept.convert(COMMA, field, pa.array(["1.234", None])).to_pylist() == [1234, None]
    with pytest.raises(InputError, match="decimal mark"):
        kept.convert(model(), field, pa.array(["1,234"]))


@pytest.mark.parametrize("vast", ["1e101", -1e200])
def test_a_number_that_would_overflow_is_refused(vast):
    assert "beyond the limit" in refusal(table(income=[vast]))


@pytest.mark.parametrize("weight", [1e-13, 1e13])
def test_an_absurd_weight_is_refused(weight):
    assert "is outside" in refusal(table(w=[weight]), model(columns='weight = "w"'))
