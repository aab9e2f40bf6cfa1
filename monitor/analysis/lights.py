"""From figures to lights. An alarm needs a change that is large and real; green needs evidence."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from monitor.language import _
from monitor.result.checks import Area, Check, Level, Light, Status
from monitor.spec.thresholds import Limits

# On a book that does not change, at most 5% of runs may alarm. Ridges spend the other 2%.
STABILITY_ALPHA = 0.015
PERFORMANCE_ALPHA = 0.015
EARLY_ALPHA = 0.002  # out of the performance family's
GREEN_ALPHA = 0.10  # one-sided, against the red line
MIN_TO_TEST = 10  # loans, or bads and goods: under this no large-sample test can be trusted
MAX_POOL_MONTHS = 60

_WORST_FIRST: tuple[Light, ...] = ("red", "amber", "insufficient", "green", "not_due")


@dataclass(frozen=True)
class Evidence:
    p_value: float | None  # against no change; None when there is too little to test
    supports_green: bool


@dataclass(frozen=True)
class Finding:
    """A figure and the evidence on it, before the number of tests is allowed for."""

    name: str
    area: Area
    value: float
    limits: Limits
    fact: str  # the figure in words, as the start of a sentence
    evidence: Evidence
    subject: str | None = None
    form: str = "{limit:g}"  # how a limit is written; or "{percent:g}%"
    floor: float | None = None  # amber below this, too
    pooled: tuple[int, Callable[[float], Evidence]] | None = None  # months; evidence × a factor
    share: float = 1.0  # of its family's allowance, against the other findings

    @property
    def crossed(self) -> tuple[Level, float] | None:
        if self.value > self.limits.red:
            return "red", self.limits.red
        if self.value > self.limits.amber:
            return "amber", self.limits.amber
        if self.floor is not None and self.value < self.floor:
            return "amber", self.floor
        return None


def untested(name: str, area: Area, status: Light, why: str, subject: str | None = None) -> Check:
    return Check(name=name, subject=subject, area=area, status=status, why=why)


def holm(p_values: Sequence[float], alpha: float, shares: Sequence[float] = ()) -> list[bool]:
    """Which tests reject, holding the chance of any false rejection to `alpha`."""
    shares = shares or [1.0] * len(p_values)
    rejected, left = [False] * len(p_values), sum(shares)
    for index in sorted(range(len(p_values)), key=lambda n: p_values[n] / shares[n]):
        if p_values[index] > alpha * shares[index] / left:
            break
        rejected[index] = True
        left -= shares[index]
    return rejected


def as_one(family: Sequence[Finding | Check]) -> list[Finding | Check]:
    """Findings that split one share, so that their number does not blunt the other checks."""
    count = max(len(_tested(family)), 1)
    return [replace(f, share=1 / count) if isinstance(f, Finding) else f for f in family]


def _tested(family: Sequence[Finding | Check]) -> dict[int, tuple[float, float]]:
    return {
        index: (item.evidence.p_value, item.share)
        for index, item in enumerate(family)
        if isinstance(item, Finding) and item.evidence.p_value is not None
    }


def judge(family: Sequence[Finding | Check], alpha: float) -> list[Check]:
    """Light a family of findings that share one allowance for false alarms."""
    tested = _tested(family)
    p_values, shares = ([pair[part] for pair in tested.values()] for part in (0, 1))
    real = dict(zip(tested, holm(p_values, alpha, shares), strict=True))
    each = alpha / max(sum(shares), 1)
    return [
        _light(item, real.get(index, False), each * item.share)
        if isinstance(item, Finding)
        else item
        for index, item in enumerate(family)
    ]


def judge_performance(
    matured: Sequence[Finding | Check], early: Sequence[Finding | Check]
) -> list[Check]:
    """Early warnings share the family's allowance, and take little once ranking is tested."""
    ranked = any(matured[index].area == "ranking" for index in _tested(matured))
    if ranked and _tested(early):
        return judge(matured, PERFORMANCE_ALPHA - EARLY_ALPHA) + judge(early, EARLY_ALPHA)
    return judge([*matured, *as_one(early)], PERFORMANCE_ALPHA)


def _light(finding: Finding, significant: bool, alpha: float) -> Check:
    status: Light
    level, limit = finding.crossed or (None, finding.limits.amber)
    if level and significant:
        status = level
        if level == "red":
            why = _("{fact}, which is over the red line of {limit} and too much to be chance.")
        elif finding.value > limit:
            why = _("{fact}, which is over the amber line of {limit} and too much to be chance.")
        else:
            why = _("{fact}, which is under the amber line of {limit}: the model is too cautious.")
    elif level:
        status = "insufficient"
        why = _("{fact}, which is past the line of {limit} but could be chance; {cure}.")
    elif finding.evidence.supports_green and finding.value <= 0:
        status, why = "green", _("{fact}.")
    elif finding.evidence.supports_green:
        if finding.floor is not None and finding.value - finding.floor < limit - finding.value:
            limit = finding.floor
        status, why = "green", _("{fact}, which is clear of the amber line of {limit}.")
    else:
        status = "insufficient"
        why = _("{fact}, but the sample is too small to show that all is well; {cure}.")
    line = finding.form.format(limit=limit, percent=100 * limit)
    cure = _cure(finding, alpha) if status == "insufficient" else ""
    return Check(
        name=finding.name,
        subject=finding.subject,
        area=finding.area,
        value=finding.value,
        status=status,
        why=why.format(fact=finding.fact, limit=line, cure=cure),
        p_value=finding.evidence.p_value,
        amber=finding.limits.amber,
        red=finding.limits.red,
    )


def _cure(finding: Finding, alpha: float) -> str:
    """What would settle it, if the figure stayed as it is."""
    if finding.pooled is None:
        return _("more loans would settle it")
    months, evidence_with = finding.pooled
    for more in range(months + 1, MAX_POOL_MONTHS + 1):
        evidence = evidence_with(more / months)
        real = evidence.p_value is not None and evidence.p_value <= alpha
        if real if finding.crossed else evidence.supports_green:
            return _("about {months} pooled months would settle it").format(months=more)
    return _("even {months} pooled months would not settle it").format(months=MAX_POOL_MONTHS)


def worst(lights: Iterable[Light]) -> Light:
    return min(lights, key=_WORST_FIRST.index, default="not_due")


def _weight(check: Check) -> Light:
    """Only the score and the whole book's performance can hold back a run by being undecided."""
    minor = check.subject is not None or check.name in ("volume", "ridge", "segments")
    return "not_due" if minor and check.status == "insufficient" else check.status


def by_area(checks: Sequence[Check]) -> dict[Area, Light]:
    """Each early warning describes the whole book, so none can stand in for an undecided one."""
    areas = dict.fromkeys(check.area for check in checks)
    decided = {area: worst(_weight(c) for c in checks if c.area == area) for area in areas}
    return {
        area: worst(c.status for c in checks if c.area == area)
        if light == "not_due" or area == "early"
        else light
        for area, light in decided.items()
    }


def overall(checks: Sequence[Check], nothing_is_due: bool) -> Status:
    # A green early warning or segment says too little to make a run green by itself.
    counted = (c for c in checks if c.area not in ("early", "segments") or c.status != "green")
    light = worst(map(_weight, counted))
    if light == "not_due":
        return "green" if nothing_is_due else "insufficient"
    return light
