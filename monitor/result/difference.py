"""What moved between two results of one month."""

from collections.abc import Iterator

from monitor.result.checks import Check, Status
from monitor.result.evaluation import Evaluation
from monitor.result.part import Part


class Figure(Part):
    name: str
    before: float | None
    after: float | None


class CheckChange(Part):
    name: str
    subject: str | None
    before: Check | None
    after: Check | None


class Difference(Part):
    model: str
    month: str
    versions: tuple[int | None, int | None]
    statuses: tuple[Status, Status]
    reasons: list[str]
    figures: list[Figure]
    checks: list[CheckChange]  # those whose light changed come first


def between(before: Evaluation, after: Evaluation, reasons: list[str]) -> Difference:
    old, new = dict(_figures(before)), dict(_figures(after))
    was, now = ({(c.name, c.subject): c for c in result.checks} for result in (before, after))
    changes = [
        CheckChange(name=key[0], subject=key[1], before=was.get(key), after=now.get(key))
        for key in was | now
        if _reading(was.get(key)) != _reading(now.get(key))
    ]
    changes.sort(key=lambda change: _reading(change.before)[:1] == _reading(change.after)[:1])
    return Difference(
        model=after.model,
        month=after.month,
        versions=(before.version, after.version),
        statuses=(before.status, after.status),
        reasons=reasons,
        figures=[
            Figure(name=name, before=old.get(name), after=new.get(name))
            for name in old | new
            if _rounded(old.get(name)) != _rounded(new.get(name))
        ],
        checks=changes,
    )


def _rounded(value: float | None) -> float | None:
    """Rows in another order give sums that differ in the last digits."""
    return None if value is None else float(f"{value:.10g}")


def _reading(check: Check | None) -> tuple[object, ...]:
    return (check.status, _rounded(check.value), check.amber, check.red) if check else ()


def _figures(result: Evaluation) -> Iterator[tuple[str, float | None]]:
    yield "Loans at launch", result.baseline.loans
    if result.stability:
        yield "Loans scored", result.stability.loans
    if performance := result.performance:
        yield "Matured loans", performance.loans
        yield "Bads", performance.bads
        yield "Expected bads", performance.expected_bads
        yield "Unknown outcomes", performance.unknown
        yield "AUC", performance.auc
        yield "KS", performance.ks
        yield "AUC at launch", performance.baseline.auc
        yield "KS at launch", performance.baseline.ks
