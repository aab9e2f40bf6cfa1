from datetime import date

import pyarrow as pa

from monitor import rows

LOANS = pa.record_batch(
    {
        "id": ["1", "loan-000000000012345", "é"],
        "date": [date(2024, 6, 15), date(1969, 12, 31), None],
        "pd": [0.1, -0.0, None],
        "text:term": ["36", "Rent", None],
    }
)


def test_hashes_are_stored_so_they_never_change():
    assert rows.loan_keys(LOANS, recurring=False).tolist() == [
        6929405050059664248,
        8208769390188180928,
        15979861779303520750,
    ]
    assert rows.loan_keys(LOANS, recurring=True).tolist() == [
        8380268391898061404,
        13760814703818001885,
        153551282482988493,
    ]
    assert rows.content_hashes(LOANS).tolist() == [
        9745098693330643251,
        17338200735747338410,
        637402447052035984,
    ]


def changed(**columns):
    other = pa.RecordBatch.from_pydict(LOANS.to_pydict() | columns, LOANS.schema)
    return (rows.content_hashes(other) != rows.content_hashes(LOANS)).tolist()


def test_a_hash_ignores_spelling_column_order_and_slicing():
    assert changed(pd=[0.1, 0.0, None], **{"text:term": ["36.0", " RENT", ""]}) == [False] * 3
    turned = LOANS.select([3, 2, 1, 0]).slice(1)
    assert rows.content_hashes(turned).tolist() == rows.content_hashes(LOANS)[1:].tolist()


def test_a_hash_sees_every_real_change():
    assert changed(pd=[0.1 + 1e-16, None, 0.0]) == [True] * 3
    assert changed(id=["01", "loan-000000000012346", "É"]) == [True] * 3


def test_by_month_keeps_each_months_order():
    days = [date(2024, 2, 29), date(2023, 12, 31), date(2024, 2, 1)]
    parts = rows.by_month(pa.record_batch({"id": list("abc"), "date": days}))
    found = [(month, part["id"].to_pylist()) for month, part in parts]
    assert found == [("2023-12", ["b"]), ("2024-02", ["a", "c"])]
