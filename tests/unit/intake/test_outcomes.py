from datetime import date

import pyarrow as pa
import pytest

from monitor.intake import read_outcomes
from tests.unit.intake.reading import FINAL, model, read, refusal, table

WINDOW = FINAL.replace("= 0", "= 12")
DATED = model(outcome=f'{WINDOW}\nbad_date = "went_bad"\nas_of = "seen"')
SEEN = date(2016, 1, 31)


def outcomes(**columns):
    return pa.table({"id": [f"L{n}" for n in range(len(columns["status"]))]} | columns)


def test_a_loans_file_may_lack_outcomes():
    assert read(table(2).drop_columns("status"), DATED).outcomes["id"] == []


def test_statuses_keep_their_spelling_and_blanks_are_no_observation():
    given = outcomes(status=[" PAID", " ", None], went_bad=[None, None, "2015-03-01"])
    found = read(given, DATED, read_outcomes)
    assert found.outcomes == {
        "id": ["L0", "L2"],
        "date": [None, None],
        "status": [" PAID", None],
        "as_of": [None, None],
        "bad_date": [None, date(2015, 3, 1)],
    }
    assert (found.receipt.rows, found.receipt.blank_statuses) == (3, 1)


def test_all_unlisted_statuses_are_named():
    message = refusal(table(status=["Paid", "Late", "Sold"]))
    assert "row 2, column 'status'" in message
    assert "'Late', 'Sold'" in message


def test_the_rows_own_day_comes_before_the_argument():
    given = outcomes(status=["Current"] * 2, seen=["2015-12-31", None], went_bad=[None] * 2)
    found = read(given, DATED, read_outcomes, as_of=SEEN)
    assert found.outcomes["as_of"] == [date(2015, 12, 31), SEEN]


@pytest.mark.parametrize("status", ["Current", "Charged Off"])
def test_the_day_seen_is_never_guessed(status):
    assert "--as-of" in refusal(table(status=[status], went_bad=[None]), DATED)
    assert read(table(status=[status], went_bad=["2015-01-01"]), DATED).outcomes["as_of"] == [None]
    undated = table(status=[status], went_bad=[None]).drop_columns("day")
    assert read(undated, DATED, baseline=True).outcomes["status"] == [status]


def test_a_bad_flag_dates_itself_but_a_good_one_does_not():
    flags = model(outcome="window_months = 12")
    assert read(table(status=[1.0]), flags).outcomes["status"] == ["1"]
    assert "--as-of" in refusal(table(status=[False]), flags)


def test_a_named_bad_date_must_be_there_unless_outcomes_are_final():
    assert "no column 'went_bad'" in refusal(table(1), DATED)
    final = model(outcome=f'{FINAL}\nbad_date = "went_bad"')
    assert read(table(went_bad=["junk"]), final).outcomes["bad_date"] == [None]


def test_a_day_seen_in_the_future_is_refused():
    assert "future" in refusal(table(1), as_of=date(2025, 7, 1))
    assert "future" in refusal(table(seen=["2025-07-01"], went_bad=[None]), DATED)


@pytest.mark.parametrize("options", [{}, {"reader": read_outcomes}])
def test_snapshots_of_a_loan_may_differ_but_not_on_one_day(options):
    def snapshots(*seen):
        return table(id=["a", "a"], status=["Current", "Paid"], seen=seen, went_bad=[None] * 2)

    found = read(snapshots("2015-01-31", "2015-02-28"), DATED, **options)
    assert found.outcomes["status"] == ["Current", "Paid"]
    assert len(found.loans["id"]) == (0 if options else 1)
    assert "also on row 1" in refusal(snapshots("2015-01-31", "2015-01-31"), DATED, **options)


def test_outcomes_of_recurring_accounts_need_the_date():
    spec = model('kind = "behaviour"')
    assert "no column 'day'" in refusal(outcomes(status=["Paid"]), spec, read_outcomes)


def test_a_bad_date_in_the_future_is_refused():
    given = table(status=["Charged Off"], went_bad=["2051-03-01"])
    assert "future" in refusal(given, DATED, as_of=SEEN)


def test_a_flag_may_be_missing_as_a_number_is_unless_that_spelling_is_listed():
    given = table(status=["1", "NULL", ".", "#N/A", "0"])
    found = read(given, model(outcome="window_months = 0"))
    assert (found.outcomes["id"], found.receipt.blank_statuses) == (["L0", "L4"], 3)
    listed = model(outcome='window_months = 0\nindeterminate = ["."]')
    assert read(given, listed).outcomes["status"] == ["1", ".", "0"]
    assert "not listed" in refusal(table(status=["NULL"]))
