"""The bad rate and AUC that a mix of loans will show, if their PDs are right."""

import numpy as np

from monitor.analysis import ranking
from monitor.analysis.counts import Distribution
from monitor.analysis.launch import Launch
from monitor.analysis.loans import Batch, Loans
from monitor.result.early import Expected, Outlook


def outlook(launch: Launch, loans: Loans) -> Outlook | None:
    if not launch.spec.has_pd:
        return None
    count, now = _expected(loans)
    if now is None:
        return None
    before = launch.once("outlook", lambda: _expected(launch.loans)[1])
    return Outlook(loans=count, now=now, baseline=before)


def _expected(loans: Loans) -> tuple[float, Expected | None]:
    """Each loan counts as a bad by its PD, and as a good by the rest."""

    def count(batch: Batch) -> tuple[float, Distribution, Distribution]:
        everyone = Distribution.of(batch.risk, batch.weight, batch.lent)
        if batch.spec.score_key == "pd":  # which spares a slower, weighted sort
            bads = Distribution(everyone.values, everyone.weights * everyone.values)
        else:
            bads = Distribution.of(batch.risk, batch.weighted(batch.lent, batch.pd), batch.lent)
        goods = Distribution(everyone.values, np.maximum(everyone.weights - bads.weights, 0))
        return everyone.total, goods, bads

    totals, *sides = zip(*loans.map(count), strict=True)
    total, (goods, bads) = sum(totals), map(Distribution.merge, sides)
    if not total:
        return 0, None
    auc = None
    if goods.total and bads.total:
        auc = float((ranking.place(bads.values, goods) * bads.weights).sum() / bads.total)
    return total, Expected(bad_rate=bads.total / total, auc=auc)
