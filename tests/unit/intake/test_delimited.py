import gzip

import pytest

from monitor.errors import InputError
from monitor.intake import limits
from monitor.spec import Spec
from tests.unit.intake.reading import HEADER, lines, model, read, refusal


@pytest.mark.parametrize(
    ("line", "kind"),
    [
        ("", "blank"),
        (",,,,,", "blank"),
        ("---,---,---,---,---,---", "separator"),
        (HEADER.upper(), "header"),
        ("Loans that do not meet the credit policy", "note"),
        ("Total amount funded: 4,952,275", "note"),
        ("Confidential,,,,,", "note"),
        ("(9 rows)", "note"),
        ("制表人：张三", "note"),
        ('Total,,,"4,952",,', "total"),
    ],
)
@pytest.mark.parametrize("place", [0, 4, 9])
def test_lines_that_are_not_data_are_counted(saved, line, kind, place):
    body = lines(9)
    body.insert(place, line)
    found = read(saved(['The 5" report', "", HEADER, *body]))
    assert found.loans["number:income"] == list(range(9))
    assert found.receipt.skipped_lines == {"title": 1, "blank": 1} | {kind: 1 + (kind == "blank")}


@pytest.mark.parametrize(
    "row",
    [
        "L9,2014-10-15,0.25,9,credit card,Paid",
        '"L9","2014-10-15","0.25","9","car","Paid"',
        "credit card,L9,2014-10-15,0.25,9,Paid",
    ],
)
def test_a_row_cut_anywhere_is_never_a_footer(saved, row):
    top = [HEADER, *lines(3)]
    if row.startswith("credit"):
        top = ["purpose,id,day,pd,income,status", "car,L1,2014-10-15,0.25,1,Paid"]
    for end in range(1, len(row)):
        if not row[:end].endswith(",") or row[:end].count(",") < 5:  # else, a blank last cell
            assert f"line {len(top) + 1}" in refusal(saved("\n".join([*top, row[:end]])))


@pytest.mark.parametrize(
    "row", ["see the note,,0.25,9,car,Paid", "old loan 7,2014-10-15", "L9,,,,,", ",,,9,,"]
)
def test_a_row_with_data_is_never_skipped(saved, row):
    assert "line 5" in refusal(saved([HEADER, *lines(3), row]))


def test_a_category_called_total_is_data(saved):
    path = saved(["purpose,id,day,pd,income", "car,1,201410,0.1,5", "Total,2,201410,0.1,5"])
    assert read(path).loans["text:purpose"] == ["car", "Total"]


def test_data_above_the_header_is_refused(saved):
    assert "line 1: there is data above" in refusal(saved([*lines(1), HEADER]))


def test_a_row_with_too_many_cells_is_refused(saved):
    assert "line 2: the row has 7" in refusal(saved([HEADER, "L1,2014-10,0.1,1,200,car,Paid"]))


def test_lines_are_true_after_cells_of_several_lines(small_batches, saved):
    tall = 'T1,2014-10-15,0.25,1,"' + "a long\n" * 90 + '",Paid,'
    body = [f"{line}," for line in lines(30)]
    text = "\n".join(["Title", HEADER + ',"two\nlines"', tall, "", *body, "X,2014-10,oops,1,car,,"])
    assert f"line {text.count(chr(10)) + 1}, column 'pd'" in refusal(saved(text))
    assert read(saved(text.rpartition("\n")[0])).receipt.rows == 31


def test_a_quote_left_open_swallows_nothing(saved):
    path = saved(["id,day,pd,income,purpose", 'A,2014-10,0.1,1,"car', "B,2014-10,0.1,1,car"])
    assert "line 2" in refusal(path)


def test_spaces_around_quotes(saved):
    path = saved([HEADER, 'L1, "2014-10-15" , "0.25", "1,200.5", "a, b", "Paid" '])
    assert read(path).loans["text:purpose"] == ["a, b"]


@pytest.mark.parametrize(
    ("encoding", "word"),
    [
        *(
            ("cp1252", word)
            for word in ("Köln", "año", "Müller", "café", "Gebäude", "Crédit à la consommation")
        ),
        *(("gb18030", word) for word in ("债务合并", "信用卡还款", "否", "租房", "装修")),
        *(("utf-8", word) for word in ("旅游", "医疗", "£", "Москва")),
        *((name, "Müller 购车") for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be")),
    ],
)
def test_encodings_even_when_only_a_late_line_shows_them(small_batches, saved, encoding, word):
    text = "\r\n".join([HEADER, *lines(30), f"X,2014-10,0.1,1,{word},Paid"])
    assert read(saved(text.encode(encoding))).loans["text:purpose"][-1] == word


@pytest.mark.parametrize("separator", ",|")
@pytest.mark.parametrize("word", ["购车", "女", "违约", "学校", "男", "低", "36期", "臺灣"])
def test_one_chinese_word_is_read_rightly_or_the_encoding_is_asked_for(saved, word, separator):
    text = "\n".join([HEADER, *lines(30), ""]).replace("car", word).replace(",", separator)
    path = saved(text.encode("gb18030"))
    try:
        found = read(path)
    except InputError as error:
        assert 'encoding = "gb18030"' in str(error)
        found = read(path, model(more='[input]\nencoding = "gb18030"'))
    assert set(found.loans["text:purpose"]) == {word}


def test_utf8_joined_to_another_encoding_is_refused(saved):
    row = "{},2014-10,0.1,1,Möbel,Paid\n"
    joined = f"{HEADER}\n{row.format('A')}".encode() + row.format("B").encode("cp1252")
    assert "encoding" in refusal(saved(joined))


@pytest.mark.parametrize(("named", "word"), [("gb18030", "装修"), ("cp1252", "Möbel")])
def test_utf8_is_still_read_when_another_encoding_is_named(small_batches, saved, named, word):
    text = "\n".join([HEADER, *lines(30), f"X,2014-10,0.1,1,{word},Paid"])
    for encoding in (named, "utf-8", "utf-16"):
        found = read(saved(text.encode(encoding)), model(more=f'[input]\nencoding = "{named}"'))
        assert found.loans["text:purpose"][-1] == word


@pytest.mark.parametrize("word", ["car", "Möbel"])
@pytest.mark.parametrize("block_bytes", [300, 1 << 20])
def test_a_stray_nul_is_refused_by_its_line_and_never_taken_for_utf16(
    saved, monkeypatch, word, block_bytes
):
    monkeypatch.setattr("monitor.intake.lines.BLOCK_BYTES", block_bytes)
    text = "\n".join([HEADER, *lines(30), f"X\0,2014-10,0.1,1,{word},Paid", ""])
    assert "line 32: the line holds a NUL" in refusal(saved(text))


def test_a_named_encoding(saved):
    path = saved(f"{HEADER}\nX,2014-10,0.1,1,Авто,Paid".encode("cp1251"))
    found = read(path, model(more='[input]\nencoding = "cp1251"'))
    assert found.loans["text:purpose"] == ["Авто"]
    assert "not text in utf-8" in refusal(path, model(more='[input]\nencoding = "utf-8"'))


def test_a_header_alone_is_no_rows_and_an_empty_file_is_refused(saved, tmp_path):
    assert read(saved(HEADER)).receipt.rows == 0
    assert "empty" in refusal(saved(" \n"))
    assert "No such file" in refusal(tmp_path / "absent.csv")
    assert "cannot read" in refusal(tmp_path)


def test_limits(saved, monkeypatch):
    assert "limit is 5,000" in refusal(saved([HEADER + ",x" * 5000]))
    assert "line is over the limit" in refusal(saved(gzip.compress(b"x" * (8 << 20))))
    monkeypatch.setattr(limits, "SKIPPED_LINES_RUNNING", 10)
    assert "hold no data" in refusal(saved(HEADER + "\n" * 20))
    monkeypatch.setattr(limits, "UNPACKED_ALLOWANCE", 1000)
    bomb = gzip.compress("\n".join([HEADER, *lines(1) * 50_000]).encode())
    assert "200 times its size" in refusal(saved(bomb))


@pytest.mark.parametrize("name", ["export.csv", "german_excel.csv", "unicode_text.txt"])
def test_real_exports_read_as_the_clean_file(shared, name):
    folder = shared / "cases/files"
    spec = Spec.load(folder / "model.toml")
    clean, found = read(folder / "clean.csv", spec), read(folder / name, spec)
    assert {day.replace(day=1) for day in found.loans.pop("date")} == set(clean.loans.pop("date"))
    assert found.loans == clean.loans
    assert [status.title() for status in found.outcomes["status"]] == clean.outcomes["status"]


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("ambiguous_dates.csv", ["day or month", "date_format"]),
        ("cut_off.csv", ["line 251", "cut off"]),
        ("conflicting_ids.csv", ["L4603", "line 302", "line 9"]),
    ],
)
def test_real_faults_are_named(shared, name, parts):
    folder = shared / "cases/files"
    message = refusal(folder / name, Spec.load(folder / "model.toml"))
    assert all(part in message for part in parts)


@pytest.mark.parametrize(("whole", "cut"), [("credit card", "credit"), ("36", "3"), ("car", "")])
def test_a_file_cut_in_its_last_cell_is_refused(saved, whole, cut):
    start = "id,day,pd,income,purpose\n" + "".join(
        f"L{n},2014-10,0.1,1,{whole}\n" for n in range(9)
    )
    message = refusal(saved(f"{start}X,2014-10,0.1,1,{cut}"))
    assert "line 11" in message and "cut off" in message
    for ending in (whole, "boat", f"{cut}\n"):
        assert read(saved(f"{start}X,2014-10,0.1,1,{ending}")).receipt.rows == 10


def test_a_last_amount_that_starts_like_others_is_whole(saved):
    amounts = [5000, 5000, 5000, 720, 500]
    rows = [f"L{n},2014-10,0.1,car,{amount}" for n, amount in enumerate(amounts)]
    path = saved("\n".join(["id,day,pd,purpose,income", *rows]))
    assert read(path).loans["number:income"] == amounts


@pytest.mark.parametrize(
    "footer",
    [
        "EOF",
        "TRAILER,3",
        "Exported on,2014-11-02",
        "制表人：张三,审核人：李四",
        "--,-,---,--,--,--",
    ],
)
def test_footers_after_a_gap(saved, footer):
    receipt = read(saved([HEADER, *lines(3), "", footer])).receipt
    assert (receipt.rows, sum(receipt.skipped_lines.values())) == (3, 2)


def test_a_long_unused_cell_is_read_with_or_without_a_footer(saved):
    rows = [HEADER + ",notes", lines(1)[0] + "," + "x" * 300_000]
    assert read(saved([*rows, "", "Rows: 1"])).loans == read(saved(rows)).loans


def test_a_packed_file_that_is_not_text_must_be_unpacked(saved):
    assert "Unpack it" in refusal(saved(gzip.compress(b"PAR1\x15\x00\xff")))
