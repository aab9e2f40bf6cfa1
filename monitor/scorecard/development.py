"""From a model file and loans with outcomes to a points table and the loans held out from it."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monitor import clock, intake, months, rows
from monitor.analysis import points, ranking, scale
from monitor.analysis.counts import Distribution, Size
from monitor.analysis.loans import Batch, Label, Mask
from monitor.analysis.matured import MAX_UNKNOWN_SHARE
from monitor.analysis.outcomes import Sightings
from monitor.errors import InputError
from monitor.result.part import Count, Part
from monitor.scorecard import fitting
from monitor.scorecard.fitting import FittedFeature
from monitor.spec import Spec, scorecard
from monitor.spec.points import Row, card
from monitor.spec.reading import read_text
from monitor.spec.scale import Scale

USUAL_SCALE = Scale(base_score=600, good_to_bad_odds=50, pdo=20)
MIN_OF_EACH = 30  # goods, and bads, to fit on


class Side(Part):
    loans: Count
    bads: Count
    first_day: date | None
    last_day: date | None
    auc: float
    ks: float


class Figures(Part):
    split: Literal["date", "id"]  # by id, which is at random, when the loans have no two dates
    scale: Scale
    development: Side
    holdout: Side
    features: list[FittedFeature]
    unused_features: list[str]
    left_out: int  # rows: declined, indeterminate, unknown, or of an unfinished month
    unfinished_months: list[str]


@dataclass(frozen=True)
class Developed:
    rows: list[Row]
    holdout: pa.Table  # under the user's column names, scored by the table
    figures: Figures


def model_file(path: Path) -> Spec:
    """A model file whose table, and so whose scores, are still to be made."""
    text = scorecard.without_copy(read_text(path))
    if "scorecard" not in scorecard.settings(text):
        text += '\n[scorecard]\ntable = "points.csv"\n'
    blank = scorecard.with_copy(text, [Row("", "base", "", 0.0)])
    spec = Spec.parse(blank, path.resolve().parent, str(path))
    if spec.outcome is None or not spec.features.names:
        raise InputError(f"{path}: fitting needs both [features] and [outcome]. Add them.")
    if spec.scale and spec.scale.higher_is == "riskier":
        raise InputError(f'{path}: fitted points rise with safety; remove higher_is = "riskier".')
    return spec


def develop(
    spec: Spec,
    source: intake.Source,
    *,
    holdout: float = 0.2,
    bins: int = 10,
    as_of: date | None = None,
) -> Developed:
    """`spec` is from `model_file`. The latest `holdout` of the loans are not fitted on."""
    chosen = spec.scale if spec.scale and spec.scale.line else USUAL_SCALE
    assert chosen.line
    name, loans, observations = _read(spec, chosen, source, as_of)
    finished, unfinished = _finished(loans, name)
    usable = finished & loans.judged
    held, split = _held_out(loans, usable, holdout)
    # The baseline keeps declined and indeterminate rows too, since every later month has them.
    fitted_on, held_out = (
        Batch(spec, loans.table.filter(s)) for s in (usable & ~held, finished & held)
    )
    for side, what, least in ((fitted_on, "to fit on", MIN_OF_EACH), (held_out, "held out", 1)):
        goods, bads = int(side.good.sum()), int(side.bad.sum())
        if min(goods, bads) < least:
            raise InputError(
                f"{name}: {goods:,} good and {bads:,} bad loans are {what}, and at least {least} "
                "of each are needed. Give more loans with outcomes, or change --holdout."
            )
    table, features = fitting.fit(fitted_on, chosen.line, bins)
    used = {feature.name for feature in features}
    figures = Figures(
        split=split,
        scale=chosen,
        development=_side(table, fitted_on),
        holdout=_side(table, held_out),
        features=sorted(features, key=lambda feature: -feature.iv),
        unused_features=[name for name in spec.features.names if name not in used],
        left_out=int((~usable).sum()),
        unfinished_months=unfinished,
    )
    return Developed(table, _baseline(table, chosen.line, held_out, observations), figures)


def _read(
    spec: Spec, chosen: Scale, source: intake.Source, as_of: date | None
) -> tuple[str, Batch, pa.Table]:
    """All the loans, each with a score of zero, and all that was seen of them."""
    # Any score in the file is another model's, so it is not read.
    columns = spec.columns.model_copy(update={"pd": None, "score": scorecard.UNNAMED_SCORE})
    unscored = Spec.model_validate(
        {key: getattr(spec, key) for key in spec.model_fields_set}
        | {"columns": columns, "scale": chosen}
    )
    delivery = intake.read_loans(
        unscored, source, as_of=as_of, today=clock.today(spec), baseline=True
    )
    chunks = list(delivery)
    observations = [chunk.outcomes for chunk in chunks if chunk.outcomes]
    if not observations:
        raise InputError(f"{delivery.name}: no loan has an outcome. Add the [outcome] column.")
    loans = pa.concat_batches([chunk.loans for chunk in chunks if chunk.loans])
    labelled = Sightings(spec, observations).label(points.fill(unscored, loans))
    if spec.columns.pd:
        labelled = labelled.append_column("pd", labelled["score"])
    return delivery.name, Batch(spec, labelled), pa.Table.from_batches(observations)


def _finished(loans: Batch, name: str) -> tuple[Mask, list[str]]:
    """Bads are known before goods, so a month with many unknown outcomes is left out whole."""
    found, month = np.unique(rows.months(loans.table["date"]), return_inverse=True)
    unknown = np.bincount(month, loans.labelled(Label.UNKNOWN)) / np.bincount(
        month, loans.lent
    ).clip(1)
    unfinished = unknown > MAX_UNKNOWN_SHARE
    if unfinished.all():
        raise InputError(
            f"{name}: too many outcomes are unknown (at least {unknown.min():.0%}), and the known "
            "ones are a biased part. Give statuses as seen after the window closed."
        )
    names = [months.of(day) for day in found[unfinished].tolist()]
    return ~unfinished[month], names


def _held_out(loans: Batch, usable: Mask, share: float) -> tuple[Mask, Literal["date", "id"]]:
    days = rows.days(loans.table["date"]).astype(np.float64)
    spread = Distribution.of(days, loans.weight, usable)
    if len(spread.values) < 2:
        return rows.loan_keys(loans.table, recurring=False) / 2.0**64 < share, "id"
    cuts = spread.values[:-1]  # no day is on both sides
    return days > cuts[np.abs(1 - spread.share_up_to(cuts) - share).argmin()], "date"


def _side(table: list[Row], loans: Batch) -> Side:
    risk = -points.total(card(table), loans)
    goods, bads = (Distribution.of(risk, loans.weight, s) for s in (loans.good, loans.bad))
    sizes = Size.of(loans, loans.good).effective, Size.of(loans, loans.bad).effective
    first, last = pc.min_max(loans.table["date"]).as_py().values()
    return Side(
        loans=goods.total + bads.total,
        bads=bads.total,
        first_day=first,
        last_day=last,
        auc=ranking.auc(goods, bads, sizes).value,
        ks=ranking.ks(goods, bads, sizes)[0],
    )


def _baseline(
    table: list[Row], line: tuple[float, float], loans: Batch, seen: pa.Table
) -> pa.Table:
    """One row for each observation of each loan, as the model file expects to read them."""
    spec, outcome, scores = loans.spec, loans.spec.outcome, points.total(card(table), loans)
    assert outcome
    typed = pa.Table.from_batches([loans.table])
    typed = typed.drop_columns([key for key in ("pd", "score") if key in typed.schema.names])
    typed = typed.append_column("score", rows.column(scores))
    typed = typed.append_column("pd", rows.column(scale.to_pd(scores, line)))
    dated = not loans.table["date"].null_count
    keys = ["id", "date"] if spec.recurring and dated else ["id"]
    seen = seen.select([*keys, "status", "as_of", "bad_date"])
    joined = typed.join(seen, keys, join_type="left outer").sort_by(
        [("date", "ascending"), ("id", "ascending")]
    )
    # Where a column has several roles, the last here is written: a number rather than its text.
    names = {
        **{f.key: f.column for f in reversed(spec.fields) if f.column != scorecard.UNNAMED_SCORE},
        "id": spec.columns.id,
        "date": spec.columns.date if dated else None,
        "status": outcome.column,
        "as_of": outcome.as_of,
        "bad_date": outcome.bad_date,
    }
    return pa.table(
        {name: joined[key] for key, name in names.items() if name and key in joined.schema.names}
    )
