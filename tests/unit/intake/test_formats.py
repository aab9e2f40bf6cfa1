import csv
import gzip
import io
import json
import zipfile
from datetime import date, datetime
from pathlib import Path

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from monitor import categories
from tests.unit.intake.reading import HEADER, lines, model, read, refusal, table

NAMES = HEADER.split(",")
ROW = ["L1", date(2014, 10, 15), 0.25, 900, "car", "Paid"]
# Five made-up loans, written by pyreadstat.write_sas7bdat.
SAS = gzip.decompress(Path(__file__).with_name("loans.sas7bdat.gz").read_bytes())


def workbook(sheets, formats=None):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    for cell, form in (formats or {}).items():
        sheet[cell].number_format = form
    book.save(content)
    return content.getvalue()


def zipped(**files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def parquet(loans):
    content = io.BytesIO()
    pyarrow.parquet.write_table(loans, content)
    return content.getvalue()


def test_a_sheets_own_types(saved):
    rows = [
        [],
        [None, "Portfolio"],
        [None, *NAMES],
        [None, 123, datetime(2014, 10, 15, 9), 0.135, 0.135, 36, "Paid"],
        [None, "007", "15.10.2014", 0.07, 1.234, "36", "Paid"],
        [None, 9, 41927, "13,5%", "#N/A", None, "Paid"],
        [None, "Total", None, None, 5],
    ]
    formats = {"D4": "0.0%", "E4": "0.00%", "E5": '0.0"%"'}
    found = read(saved(workbook({"Cover": [["Loans"]], "Data": rows}, formats)))
    assert found.loans == {
        "id": ["123", "007", "9"],
        "date": [date(2014, 10, 15)] * 3,
        "pd": [0.135, 0.07, 0.135],
        "number:income": [13.5, 1.234, None],
        "text:purpose": ["36", "36", None],
    }
    assert found.receipt.skipped_lines == {"blank": 1, "title": 1, "total": 1}


@pytest.mark.parametrize(
    ("place", "cell", "cause"),
    [
        (0, 1234567890123450, "ids as text"),
        (0, 1.2e17, "ids as text"),
        (3, "#DIV/0!", "not a number"),
        (3, date(2014, 1, 2), "not a number"),
        (3, "=1+1", "formula has no value"),
    ],
)
def test_a_faulty_cell_names_its_row(saved, place, cell, cause):
    row = [*ROW[:place], cell, *ROW[place + 1 :]]
    message = refusal(saved(workbook({"Data": [[], NAMES, row]})))
    assert "row 3" in message
    assert cause in message


def test_two_sheets_of_loans_need_a_choice(saved):
    path = saved(workbook({"May": [NAMES, ROW], "June": [NAMES, ["L2", *ROW[1:]]]}))
    assert "'May', 'June'" in refusal(path)
    assert read(path, model(more='[input]\nsheet = "june"')).loans["id"] == ["L2"]
    assert "no sheet 'July'" in refusal(path, model(more='[input]\nsheet = "July"'))


def test_a_stray_far_cell_is_refused_before_the_sheet_is_loaded(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    book.save(tmp_path / "far.xlsx")
    assert "20,000,000 cells" in refusal(tmp_path / "far.xlsx")


def test_sas(saved):
    loans = read(saved(SAS)).loans
    assert loans == {
        "id": ["1", "2", "3", "4", "5"],
        "date": [date(2014, 10, 15)] * 5,
        "pd": [0.1, 0.2, 0.3, 0.4, 0.5],
        "number:income": [1.234, None, 3, 4, 5],
        "text:purpose": ["café", None, "NA", "car", "car"],
    }


def test_json_lines_may_omit_keys_and_mix_types(small_batches, saved):
    sound = {"day": "2014-10-31T23:00:00-05:00", "pd": 0.1, "purpose": 36}
    records = [{"id": 10**18 + n, **sound} for n in range(9)]
    records += [{"ID": "x", **sound, "income": "N/A"}, {"id": "y", **sound, "income": 1.234}]
    loans = read(saved([json.dumps(record) for record in records])).loans
    assert (loans["id"][1], loans["date"][0]) == ("1000000000000000001", date(2014, 11, 1))
    assert loans["number:income"] == [None] * 10 + [1.234]
    assert "line 3" in refusal(saved([json.dumps(records[-1]), "", '{"id": "z", "pd']))


def test_a_zip_holds_one_file(saved):
    text = "\n".join([HEADER, *lines(2)])
    assert read(saved(zipped(**{"a.csv": text, "__MACOSX/._a.csv": "x"}))).receipt.rows == 2
    assert "holds 2" in refusal(saved(zipped(a=text, b=text)))


@pytest.mark.parametrize("kind", ["gz", "zip", "xlsx", "parquet", "sas"])
@pytest.mark.parametrize("share", [0.02, 0.5, 0.9])
def test_a_cut_off_file_is_refused(saved, kind, share):
    text = "\n".join([HEADER, *lines(99)]).encode()
    content = {
        "gz": lambda: gzip.compress(text),
        "zip": lambda: zipped(a=text),
        "xlsx": lambda: workbook({"Data": [NAMES, ROW]}),
        "parquet": lambda: parquet(table(99)),
        "sas": lambda: SAS,
    }[kind]()
    assert "cut off" in refusal(saved(content[: int(len(content) * share)]))


LOANS = st.lists(
    st.tuples(
        st.dates(date(2005, 1, 1), date(2025, 1, 1)),
        st.integers(0, 10_000).map(lambda n: n / 10_000),
        st.none() | st.integers(-(10**9), 10**9).map(lambda n: n / 100),
        st.sampled_from([None, "NA", "36", 'a "b", c; d', "two\nlines"]),
        st.sampled_from([None, "Paid", "Charged Off"]),
    ),
    max_size=12,
).map(lambda loans: [*loans, (date(2014, 10, 15), 0.5, 0.5, "car", "Paid")])
DATE_FORMS = ["%Y-%m-%d", "%Y%m%d", "%d%b%Y", "%d.%m.%Y", "%m/%d/%Y %H:%M", "%Y/%m/%d"]


def as_text(rows, pick):
    """The rows as some program might export them."""
    marks = pick([{}, str.maketrans(".,", ",.")])
    day_form, money, missing = (
        pick(DATE_FORMS),
        pick(["{:.2f}", "${:,.2f}"]),
        pick(["", "NULL", "."]),
    )
    share, case = pick(["{:.4f}", "{:.2%}"]), pick([str, str.upper, " {} ".format])
    text = io.StringIO()
    writer = csv.writer(
        text,
        delimiter=pick(",;\t|"),
        quoting=pick([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        lineterminator=pick(["\n", "\r\n"]),
    )
    writer.writerows([*pick([[], [["Loan book"], []]]), list(map(case, NAMES))])
    for loan, day, chance, income, purpose, status in rows:
        amount = missing if income is None else money.format(income).translate(marks)
        numbers = [share.format(chance).translate(marks), amount]
        writer.writerow([loan, day.strftime(day_form), *numbers, case(purpose or ""), status])
    writer.writerows(pick([[], [[], ["Rows exported: 12"]]]))
    content = text.getvalue().encode(pick(["utf-8", "utf-8-sig", "utf-16"]))
    return pick([bytes, gzip.compress, lambda data: zipped(a=data)])(content)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)
@given(LOANS, st.randoms(use_true_random=True))
def test_one_table_in_any_form_gives_the_same_rows(small_batches, saved, loans, random):
    rows = [(f"{n:019}", *loan) for n, loan in enumerate(loans)]
    columns = dict(zip(NAMES, map(list, zip(*rows, strict=True)), strict=True))
    records = [json.dumps(dict(zip(NAMES, row, strict=True)), default=str) for row in rows]
    typed = random.choice(
        [
            lambda: saved(workbook({"Data": [NAMES, *rows]}), "typed"),
            lambda: saved(parquet(pa.table(columns)), "typed"),
            lambda: saved(records, "typed"),
            lambda: pd.DataFrame(columns),
            lambda: pl.DataFrame(columns),
            lambda: pl.DataFrame(columns).cast({"purpose": pl.Categorical}).lazy(),
            lambda: pa.table(columns).to_reader(3),
        ]
    )
    for source in (saved(as_text(rows, random.choice)), typed()):
        found = read(source)
        purposes = [text and categories.key(text) for text in found.loans.pop("text:purpose")]
        assert purposes == [text and " ".join(text.lower().split()) for text in columns["purpose"]]
        assert list(found.loans.values()) == [columns[name] for name in NAMES[:4]]
        assert found.outcomes["status"] == list(filter(None, columns["status"]))
