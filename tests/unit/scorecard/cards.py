"""A points table for the loans of `tests.books`, and its scores worked out by hand."""

import numpy as np

import monitor
from tests import books

TABLE = """feature,kind,bin,points
,base,,500
fico,range,"(-inf, 660]",10.4
fico,range,"(660, 700)",30.4
fico,range,"[700, 740)",50.4
fico,range,"[740, inf)",80.4
dti,range,"(-inf, 12]",20.3
dti,range,"(12, 24]",8.3
dti,range,"(24, inf)",-9.7
dti,code,-999,1
dti,missing,,2
term,category,36|48,4.4
term,category,60,-7.6
"""


def parts(loans):
    fico, dti = loans.fico, loans.dti
    return np.array(
        [
            np.select(
                [fico <= 660, fico < 700, fico < 740, fico >= 740], [10.4, 30.4, 50.4, 80.4], np.nan
            ),
            np.select([dti == -999, dti <= 12, dti <= 24, dti > 24], [1, 20.3, 8.3, -9.7], 2),
            loans.term.map({"36": 4.4, "48": 4.4, "60": -7.6}),
        ]
    )


def score(loans):
    return 500 + parts(loans).sum(0)


def pd_of(points):
    return 1 / (1 + 50 * 2 ** ((points - 600) / 20))


def scored(loans):
    return loans.assign(score=score(loans), pd=pd_of(score(loans)))


def model_file(folder, table=TABLE, **changes):
    (folder / "points.csv").write_text(table, encoding="utf-8")
    settings = {"columns": {"pd": None, "score": "score"}, "scale": books.SCALE} | changes
    card = {"table": "points.csv"} | settings.pop("scorecard", {})
    return books.model_file(folder, scorecard=card, **settings)


def model(folder, table=TABLE, **changes):
    return monitor.Spec.load(model_file(folder, table, **changes))
