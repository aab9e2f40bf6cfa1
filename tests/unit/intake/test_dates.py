from datetime import UTC, date, datetime

import pandas as pd
import pyarrow as pa
import pytest

from monitor.errors import InputError
from tests.unit.intake.reading import cells, model, read, refusal, table

DAY = date(2014, 10, 15)


def days(values, spec=None):
    return read(table(day=values), spec).loans["date"]


def with_format(form):
    return model(more=f'[input]\ndate_format = "{form}"')


@pytest.mark.parametrize(
    "value",
    [
        *("20141015", "15OCT2014", "15.10.2014", "2014年10月15日", "10/15/2014", " 2014/10/15 "),
        *("15-Oct-14", "October 15th, 2014", "15OCT2014:23:59:00", "10/15/14 11:30 PM", "41927"),
        *("2014-10-15 23:59:59.1234567", "2014-10-15T08:00:00Z", "2014-10-15 08:00:00 UTC"),
        *(20141015, 41927.75, DAY, datetime(2014, 10, 15, 23, 59)),
    ],
)
def test_a_day(value):
    assert days([value]) == [DAY]


@pytest.mark.parametrize(
    "value", ["2014-10", "201410", "Oct-2014", "10/2014", "2014年10月", 201410]
)
def test_a_month_is_its_first_day(value):
    assert days([value]) == [date(2014, 10, 1)]


@pytest.mark.parametrize(
    "value", ["01/10/2014", "16-Jun", "Oct-14", "15/10/14", "2014-02-30", "soon", 20011, 2014.1]
)
def test_an_unclear_date_is_refused_with_the_cure(value):
    message = refusal(table(day=[value]))
    assert "row 1, column 'day'" in message
    assert "date_format" in message


def test_a_format_settles_it_and_clear_dates_still_pass():
    values = ["01/10/2014", "02/10/2014 09:30", "2014-10-15"]
    assert days(values, with_format("%d/%m/%Y")) == [date(2014, 10, 1), date(2014, 10, 2), DAY]
    assert days(["16-Jun"], with_format("%y-%b")) == [date(2016, 6, 1)]
    assert "not a date" in refusal(table(day=["10/15/2014"]), with_format("%d/%m/%Y"))


@pytest.mark.parametrize("form", ["DD/MM/YYYY", "%d-%b", "%Y%Y", "%Q"])
def test_a_format_must_give_a_month(form):
    with pytest.raises(InputError, match="a year and a month"):
        with_format(form)


@pytest.mark.parametrize(("last", "month"), [("15/10/2014", 10), ("10/15/2014", 1)])
def test_a_late_cell_settles_the_batches_before_it(small_batches, last, month):
    found = days(["01/10/2014"] * 13 + [last])
    assert [day.month for day in found] == [month] * 13 + [10]


def test_two_orders_in_a_column_are_refused(small_batches):
    assert "row 10" in refusal(table(day=["15/10/2014"] * 9 + ["10/15/2014"]))


@pytest.mark.parametrize(
    "values",
    [
        ["2014-10-31T20:00:00Z"] * 2,
        ["2014-10-31 15:00:00-05:00", "2014-11-01 00:30:00"],
        pa.array([datetime(2014, 10, 31, 20, tzinfo=UTC)] * 2),
    ],
)
def test_an_offset_is_moved_to_the_models_zone(values):
    assert days(values, model('timezone = "Asia/Shanghai"')) == [date(2014, 11, 1)] * 2


def test_pandas_periods():
    frame = pd.DataFrame(cells(day=pd.period_range("2014-10", periods=1, freq="M")))
    assert read(frame).loans["date"] == [date(2014, 10, 1)]


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("2025-07-01", "future"),
        ("1900-01-01", "not a real date"),
        ("NULL", "blank"),
        (None, "blank"),
    ],
)
def test_an_impossible_date_is_one_problem(value, cause):
    [line] = refusal(table(day=["2025-06-30", value])).splitlines()
    assert cause in line


@pytest.mark.parametrize("text", ["15-OCT-14 09.30.00.000000 PM", "2014-10-15-21.30.00.000000"])
def test_oracle_and_db2_timestamps(text):
    assert days([text]) == [DAY]
