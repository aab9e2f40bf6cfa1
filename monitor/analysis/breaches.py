"""Follows each alarm from month to month, so that it is news once and does not flap."""

from collections.abc import Sequence

from monitor import months
from monitor.result.checks import Breach, Check, Summary

GREEN_MONTHS_TO_CLEAR = 2


def follow(month: str, checks: Sequence[Check], previous: Summary | None) -> list[Breach]:
    """The month's breaches. One whose check is no longer made at all is dropped."""
    standing = [b for b in previous.breaches if b.state != "cleared"] if previous else []
    open_before = {(breach.name, breach.subject): breach for breach in standing}
    running = previous is not None and previous.point.month == months.shift(month, -1)
    breaches = []
    for check in checks:
        before = open_before.get((check.name, check.subject))
        if before:
            breaches.append(_carry(before, check, running))
        elif check.status in ("amber", "red"):
            breaches.append(
                Breach(
                    name=check.name,
                    subject=check.subject,
                    state="new",
                    since=month,
                    level=check.status,
                )
            )
    return breaches


def _carry(before: Breach, check: Check, running: bool) -> Breach:
    greens = (before.green_months if running else 0) + 1 if check.status == "green" else 0
    worsened = check.status == "red" and before.level == "amber"
    return before.model_copy(
        update={
            "state": "cleared" if greens >= GREEN_MONTHS_TO_CLEAR else "continuing",
            "level": "red" if worsened else before.level,
            "worsened": worsened,
            "green_months": greens,
        }
    )
