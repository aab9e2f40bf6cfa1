"""A small model, and ways to read an input whole."""

from dataclasses import dataclass
from datetime import date

import pyarrow as pa
import pytest

from monitor import rows
from monitor.errors import InputError
from monitor.intake import read_loans
from monitor.result.record import Receipt
from monitor.spec import Spec

TODAY = date(2025, 6, 30)
HEADER = "id,day,pd,income,purpose,status"
FINAL = 'window_months = 0\nbad = ["Charged Off"]\ngood = ["Current"]\nclosed = ["Paid"]'


def model(top="", columns="", outcome=FINAL, more=""):
    return Spec.parse(f"""
        name = "test"
        {top}
        [columns]
        id = "id"
        date = "day"
        pd = "pd"
        {columns}
        [features]
        numeric = ["income"]
        categorical = ["purpose"]
        [outcome]
        column = "status"
        {outcome}
        {more}
    """)


def cells(count=None, **given):
    """The columns of a sound table, but for those given."""
    count = count or len(next(iter(given.values())))
    sound = {"day": "2014-10-15", "pd": "0.25", "income": "900", "purpose": "car", "status": "Paid"}
    ids = {"id": [f"L{n}" for n in range(count)]}
    return ids | {name: [value] * count for name, value in sound.items()} | given


def table(count=None, **given):
    return pa.table(cells(count, **given))


def lines(count):
    return [f"L{n},2014-10-15,0.25,{n},car,Paid" for n in range(count)]


@dataclass
class Read:
    loans: dict
    outcomes: dict
    receipt: Receipt


def read(source, spec=None, reader=read_loans, **options):
    delivery = reader(spec or model(), source, today=TODAY, **options)
    loans, outcomes = [], []
    for chunk in delivery:
        for batch, hashes, kept in (
            (chunk.loans, chunk.loan_hashes, loans),
            (chunk.outcomes, chunk.outcome_hashes, outcomes),
        ):
            if batch is not None:
                assert hashes.tolist() == rows.content_hashes(batch).tolist()
                kept.append(batch)
    return Read(
        pa.Table.from_batches(loans, rows.loan_schema(delivery.fields)).to_pydict(),
        pa.Table.from_batches(outcomes, rows.OUTCOMES).to_pydict(),
        delivery.receipt,
    )


def refusal(*arguments, **options):
    with pytest.raises(InputError) as raised:
        read(*arguments, **options)
    return str(raised.value)
