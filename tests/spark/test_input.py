"""What is wrong with an input, or settles how to read it, may lie in another partition."""

from datetime import date

import pytest

import monitor
from monitor.errors import InputError
from monitor.spark import reading
from tests import books

pytestmark = pytest.mark.spark


def read(loans, outcomes=None):
    return reading.read(books.model(), loans, outcomes, today=date(2025, 1, 1))


@pytest.fixture
def loans():
    return books.loans(40).assign(date=date(2024, 6, 15))


def test_a_doubled_id_is_found_however_it_is_written(frame, loans):
    loans.loc[[0, 39], "id"] = ["7", " 7.0"]
    with pytest.raises(InputError, match="the id '7' is also on another row, with other values"):
        read(frame(loans))


def test_a_bad_cell_is_named_by_its_id_and_column(frame, loans):
    loans.loc[31, "pd"] = 140
    with pytest.raises(InputError, match="Spark loans, id '2024-06-31', column 'pd': '140"):
        read(frame(loans))


def test_one_cell_settles_dates_and_decimals_for_all_parts(frame, loans):
    written = loans.assign(date="03/06/2024", dti="1.250")
    written.loc[39, ["date", "dti"]] = ["25/06/2024", "2,5"]
    typed = loans.assign(date=date(2024, 6, 3), dti=1250.0)
    typed.loc[39, ["date", "dti"]] = [date(2024, 6, 25), 2.5]
    held = [read(frame(table)) for table in (written, typed[::-1].reset_index(drop=True))]
    assert held[0].counts == {"2024-06": 40}
    assert len({each.fingerprint(["2024-06"], labelled=True) for each in held}) == 1


@pytest.mark.parametrize(
    ("dates", "message"),
    [
        (["25/06/2024", "06/25/2024"], "in another order"),
        (["03/06/2024", "04/06/2024"], "unknown whether the day or month comes first"),
    ],
)
def test_dates_that_partitions_leave_open_or_dispute_are_refused(frame, loans, dates, message):
    with pytest.raises(InputError, match=message):
        read(frame(loans.assign(date=[dates[0]] * 20 + [dates[1]] * 20)))


def test_only_a_whole_input_with_no_score_is_refused(frame, loans):
    loans.loc[1:, "pd"] = None
    assert read(frame(loans)).counts.total() == 40
    with pytest.raises(InputError, match="no row has a score"):
        read(frame(loans[1:].reset_index(drop=True)))


def test_faults_that_need_no_job(frame, loans):
    baseline = monitor.Baseline.fit(books.model(), books.launch(500))
    with pytest.raises(InputError, match=r"no column 'fico'\. The nearest is 'fico\.8'"):
        baseline.evaluate(frame(loans.rename(columns={"fico": "fico.8"})))
    with pytest.raises(InputError, match="both as Spark frames"):
        baseline.evaluate(loans, outcomes=frame(loans))


def test_an_empty_frame_has_no_loans(frame, loans):
    baseline = monitor.Baseline.fit(books.model(), books.launch(500))
    with pytest.raises(InputError, match="Spark loans has no loans"):
        baseline.evaluate(frame(loans).where("fico < 0"))
