from datetime import date

import pytest

from monitor import InputError, months


@pytest.mark.parametrize("text", ["2024-13", "2024-6", "2024-06-01", "June", "", "2024-06\n"])
def test_what_is_not_a_month_is_refused(text):
    with pytest.raises(InputError, match="YYYY-MM"):
        months.parse(text)


def test_months_count_across_years():
    assert [months.shift("2024-01", by) for by in (-1, 11, 12)] == ["2023-12", "2024-12", "2025-01"]
    assert months.between("2023-12", "2024-02") == ["2023-12", "2024-01", "2024-02"]
    assert months.between("2024-02", "2024-01") == []
    assert months.span(["2023-12", "2024-01", "2024-02"]) == "2023-12 to 2024-02"


def test_this_month_is_not_finished_even_on_its_last_day():
    today = date(2024, 6, 30)
    assert months.latest_finished(["2024-04", "2024-06"], today, "x") == "2024-04"
    with pytest.raises(InputError, match="not over"):
        months.latest_finished(["2024-06"], today, "x")
