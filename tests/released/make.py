"""Writes the backup that pins this code's stored format: `python -m tests.released.make`.

Run it once for each new database revision that is released, and never replace an earlier file.
"""

import tempfile
from datetime import date
from pathlib import Path

from monitor.jobs import reporting
from monitor.store import backup, runs, schema
from monitor.store.database import connect
from tests import books
from tests.product import Lender

MONTH = "2024-06"


def make(database):
    small = {"terrain": {"pairs": []}, "outcome": {"window_months": 1}}
    lender, loans = (
        Lender(database, books.launch(200), **small),
        books.book(["2024-05", MONTH], 120),
    )
    lender.load(loans, as_of=date(2024, 8, 1))
    lender.run(MONTH)
    lender.void(lender.load(loans[:9].assign(pd=0.5), as_of=date(2024, 8, 1)).number)
    lender.load(loans[-5:].assign(term="84"), as_of=date(2024, 8, 1))
    lender.run(MONTH)
    with database.session() as session:
        reporting.report(session, lender.model, runs.get(session, lender.model, MONTH, 1))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, connect(home=Path(home)) as opened:
        make(opened)
        backup.write(opened, Path(__file__).with_name(f"{schema.revisions()[-1]}.zip"))
