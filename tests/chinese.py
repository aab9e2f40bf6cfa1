"""A lender whose every name is Chinese, with every optional part of the model file switched on."""

from datetime import date

import numpy as np
import pyarrow as pa

from benchmarks.simulation import kit_books
from monitor import months
from monitor.jobs.governance import findings
from monitor.spec import Spec
from tests import books, people
from tests.service import NOTIFY, Service

NAMES = {
    "fico": "征信分",
    "dti": "负债收入比",
    "income": "年收入",
    "channel": "渠道",
    "sex": "性别",
    "rival": "新评分",
    "pd": "违约概率",
}
CATEGORIES = {
    "web": "线上",
    "branch": "网点",
    "phone": "电销",
    "post": "邮寄",
    "F": "女",
    "M": "男",
}
POINTS = """feature,kind,bin,points
,base,,500
征信分,range,"(-inf, 670]",10
征信分,range,"(670, 720]",40
征信分,range,"(720, inf)",70
负债收入比,range,"(-inf, 15]",20
负债收入比,range,"(15, 25]",8
负债收入比,range,"(25, inf)",-10
"""


def model_text(**changes):
    settings = {
        "title": "个人消费贷申请评分卡",
        "owner": "零售风险部",
        "tier": "一级",
        "language": "zh",
        "limitations": ["建模样本不含被拒申请人，未做拒绝推断。"],
        "columns": {"pd": "违约概率", "weight": "weight", "exposure": "金额"},
        "features": {"numeric": ["征信分", "负债收入比", "年收入"], "categorical": ["渠道"]},
        "scale": books.SCALE,
        "scorecard": {"table": "points.csv"},
        "segments": {"columns": ["渠道"], "groups": ["性别"]},
        "challenger": {"column": "新评分", "higher_is": "riskier"},
        "grades": {"pd_up_to": {"A": 0.04, "B": 0.08, "C": 0.16, "D": 1}},
        "decisions": {"cut_off": 0.35, "column": "decision", "booked": ["yes"], "declined": ["no"]},
        "terrain": {"pairs": [["征信分", "负债收入比"]]},
        "notify": NOTIFY,
        "outcome": {
            "column": "status",
            "window_months": 12,
            "pool_months": 2,
            "bad": ["bad"],
            "good": ["current"],
            "bad_date": "bad_date",
            "as_of": "seen",
        },
    }
    return books.model_text(**settings | changes) + (
        '[[outcome.early]]\nname = "首期逾期"\nwindow_months = 1\nflag = "fpd"\n'
        '[[ridges.watch]]\nname = "高负债"\nwhere = [{ feature = "负债收入比", above = 28 }]\n'
    )


def _as_delivered(batch):
    frame = pa.table(batch).to_pandas().replace(CATEGORIES).rename(columns=NAMES)
    return frame.assign(**{"金额": 50_000})


def lender(database, folder, loans=500, **changes):
    """Loaded to `books.MONTH`, in which incomes have moved; telephone loans have gone bad."""
    random = np.random.default_rng(3)
    story = kit_books.Story(loans, 0.15, changes.get("kind", "application"))
    launch = _as_delivered(kit_books.launch_table(random, story))
    drawn = story.draw(random, months.between("2023-04", books.MONTH), doubled_from="2023-12")
    book = _as_delivered(kit_books.seen_at_end_of(drawn, books.MONTH))
    month = book.date.astype(str).str[:7]
    book.loc[month == books.MONTH, "年收入"] *= 2
    sour = (book["渠道"] == "电销") & (book.status == "current") & (month < "2023-07")
    sour &= random.random(len(book)) < 0.4
    book.loc[sour, ["status", "bad_date"]] = "bad", date(2024, 1, 10)
    (folder / "points.csv").write_text(POINTS, encoding="utf-8")
    (folder / "model.toml").write_text(model_text(**changes), encoding="utf-8")
    text = Spec.load(folder / "model.toml").text  # with the points table written into it
    service = Service(database, folder, launch, text).on("2024-07-05")
    service.load(service.drop("贷款.csv", book))
    return service


def raise_finding(service, due="2024-07-10"):
    arguments = (
        service.name,
        "排查电销渠道的坏账成因",
        "模型开发组",
        "high",
        date.fromisoformat(due),
    )
    return people.act(service, "ana", findings.add, *arguments, on="2024-07-05")
