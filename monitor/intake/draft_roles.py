"""Guesses the role of each column from its name and its values."""

import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from monitor import categories, rows
from monitor.intake.draft_columns import Profile, auc
from monitor.intake.numbers import MISSING

_ID = r"id|\w+id|key|ref|reference|number|no|nr|num|\w*nummer|编号|借据号?|合同号|单号"
_LOAN = r"(loan|acc|acct|account|app|appl|application|contract|facility)\w*|借据|合同|申请"
_WHEN = (
    r"\w*date|d|dt|day|month|period|time|timestamp|at|on|vintage|cohort|\w*datum|日期|时间|月份?"
)
_SCORED = r"(scor|issu|appl|orig|book|decision|disburs|fund|vintage|cohort)\w*|app|申请|放款|评分"
_SEEN = r"as ?of|(snapshot|extract|observ|report|status)\w*|观察|快照"
_WENT_BAD = r"(bad|default|charge ?d? ?off|write ?off)\w*|违约|逾期"
_NOT_SCORED = rf"last|next|earliest|maturity|closed?|due|updated|{_WENT_BAD}"
_PD = r"pd|prob\w*|p (default|bad)|pred\w*|概率"
_SCORE = r"\w*score|scorecard|points|评分|分数"
_BUREAU = r"fico|bureau|vantage|credit|experian|equifax|schufa|ext|external"
_OUTCOME = (
    r"\w*status|bad|good|default\w*|target|outcome|label|y|gb|charged? ?off|ever|ausfall\w*|"
    r"状态|违约|逾期|坏|标签"
)
_PAST = r"marital|verif\w*|employ\w*|prior|previous|prev|past$|history|num|count|婚姻|历史|次数"
_FLAG_OF_BAD = r"bad|default\w*|ever|ausfall\w*|违约"
_EXPOSURE = (
    r"exposure|ead|(loan|funded|credit) ?(amnt|amt|amount)|^amount$|^balance$|principal|"
    r"(kredit|darlehens)(betrag|summe)|金额"
)
_CODED = r"code|branch|region|type|channel|segment|product|category"
_PERSONAL = (
    r"^name$|(first|last|full|given|family|middle|cust|customer|client|borrower|applicant) ?"
    r"(name|nm)|(vor|nach|kunden)name|geburt\w*|geschlecht|telefon\w*|anschrift|stra(ß|ss)e|plz|"
    r"surname|e ?mail|\w*phone|mobile|tel|ssn|social security|passport|national id|tax id|iban|ip|"
    r"card (no|number)|^address$|(home|street|postal|mailing) address|street|zip\w*|"
    r"post ?(al )?code|dob|\w*birth\w*|^employer( name)?$|emp title|gender|sex|race|ethnic\w*|"
    r"religion|姓名|电话|手机号?|身份证号?|地址|邮箱|性别|生日"
)
_PERSONAL_VALUE = (
    r"^\S+@\S+\.\w+$|^\d{3}-\d\d-\d{4}$|^\+?[\d(][\d()]*[ -]\d{3,4}[ -]\d{4}$|^\d{17}X$"
)
_AFTERWARDS = (
    r"recover\w*|total (pymnt|paid|payments?|rec)|(last|next) (pymnt|payment|fico)|out prncp|"
    r"(charge|write|written) ?d? ?off( amount| amt)?$|settle\w*|hardship|lgd|loss|cured?|回收|核销"
)
_ARREARS = r"(current|max|worst) dpd|^dpd$|days past due|arrears|outstanding|mob|逾期天数"
# The first that matches gives a status its meaning.
_MEANINGS = {
    "good": r"^(0|false|no?|good|current|performing|active|open|nein|正常|好|否)$|"
    r"^no[nt]?\W?default|^未(违约|逾期)",
    "bad": r"^(1|true|y|yes|bad|ja|ausgefallen|坏|是)$|charged?\W?off|default|writ\w+\W?off|90\+|"
    r"违约|核销|坏账",
    "closed": r"fully paid|paid (off|in full)|^(paid|repaid|prepaid|closed|matured)$|结清",
    "indeterminate": r"\blate\b|grace|delinquent|indeterminate|past due|arrears|逾期",
}


class Roles:
    """Each column gets at most one role, in this order; the exposure may also be a feature."""

    def __init__(self, columns: list[Profile]) -> None:
        self.left_out: dict[str, list[str]] = {}
        self._free = list(columns)
        keys = [categories.key(column.name) for column in columns]
        self._leave_out("the name is there twice", lambda c: keys.count(categories.key(c.name)) > 1)
        self._leave_out("empty", lambda c: not c.filled)
        self._leave_out(
            "likely personal data", lambda c: c.named(_PERSONAL) or c.share(_PERSONAL_VALUE) > 0.5
        )
        self.date = self._take(
            lambda c: _is_date(c) and not c.named(_NOT_SCORED),
            lambda c: (c.named(_SCORED), not c.named(_SEEN), c.filled, c.named(_WHEN)),
        )
        self.id = self._take(
            self._may_be_id, lambda c: (c.named(_LOAN) and c.named(_ID), c.named(_ID), c.distinct)
        )
        self.recurring = bool(self.id and self.id.distinct < 0.9 * self.id.filled)
        self.outcome = self._take(_is_outcome, lambda c: (c.named(_OUTCOME), c.distinct))
        self.bad = _bad_flags(self.outcome) if self.outcome else None
        self.bad_date = self._take(
            lambda c: bool(self.outcome) and _is_date(c) and c.named(_WENT_BAD)
        )
        self.as_of = self._take(lambda c: bool(self.outcome) and _is_date(c) and c.named(_SEEN))
        self.pd = self._take(lambda c: c.named(_PD) and not c.named("good|repay") and _is_share(c))
        self.score = self._take(
            lambda c: c.named(_SCORE) and len(c.amounts) > 2 and not (self.pd and c.named(_BUREAU)),
            lambda c: (not c.named(_BUREAU),),
        )
        self.weight = self._take(
            lambda c: c.named(r"^(sampl\w+ )?(weight|wgt|wt)$") and len(c.amounts) > 0
        )
        self._leave_out("likely known only after the outcome", self._is_hindsight)
        self._leave_out("a date", _is_date)
        self._leave_out("an id or free text", _is_label)
        self.exposure = next((c for c in self._free if c.named(_EXPOSURE) and len(c.amounts)), None)
        self.numeric = [column for column in self._free if _is_amount(column)]
        self.categorical = [column for column in self._free if not _is_amount(column)]

    def _take(
        self,
        fits: Callable[[Profile], bool],
        rank: Callable[[Profile], tuple[int, ...]] = lambda _column: (),
    ) -> Profile | None:
        best = max(filter(fits, self._free), key=rank, default=None)
        self._free = [column for column in self._free if column is not best]
        return best

    def _leave_out(self, reason: str, fits: Callable[[Profile], bool]) -> None:
        while column := self._take(fits):
            self.left_out.setdefault(reason, []).append(column.name)

    def _may_be_id(self, column: Profile) -> bool:
        count = len(column.texts)
        if column.filled < count or _is_date(column) or np.any(column.amounts % 1):
            return False
        if column.distinct >= 0.9 * count:
            return column.named(f"{_ID}|{_LOAN}") or column.place == 0 or column.numbers is None
        if not (self.date and self.date.dates and column.named(_ID) and column.distinct > 1):
            return False
        pairs = pa.record_batch({"id": column.texts, "date": self.date.dates})
        return bool(len(np.unique(rows.loan_keys(pairs, recurring=True))) >= 0.99 * count)

    def _is_hindsight(self, column: Profile) -> bool:
        if column.named(_AFTERWARDS) or (column.named(_ARREARS) and not self.recurring):
            return True
        if self.bad is None:
            return False
        if column.named(_FLAG_OF_BAD) and _is_outcome(column):  # another definition of bad
            return True
        # No honest feature, nor whether it is blank, tells bad from good this well.
        signals = [pc.is_null(column.texts).to_numpy(zero_copy_only=False).astype(float)]
        if column.numbers is not None:
            signals.append(column.numbers)
        elif column.distinct * 20 <= column.filled:
            index = rows.spellings(column.texts)[1]
            signals.append((np.bincount(index, self.bad == 1) / np.bincount(index))[index])
        areas = (auc(signal, self.bad) for signal in signals)
        return any(area is not None and not 0.05 <= area <= 0.95 for area in areas)

    def higher_is(self) -> str | None:
        """The score's direction, if the outcomes or the PD show it."""
        if self.score is None or self.score.numbers is None:
            return None
        risky = [self.bad] if self.bad is not None else []
        if self.pd and self.pd.numbers is not None:
            risky.insert(0, (self.pd.numbers > np.nanmedian(self.pd.numbers)).astype(float))
        for flags in risky:
            area = auc(self.score.numbers, flags)
            rarer = min(np.sum(flags == 1), np.sum(flags == 0))
            # Two standard errors, at the least, from a score that tells nothing.
            if area is not None and abs(area - 0.5) > 2 * np.sqrt(1 / (6 * rarer)):
                return "riskier" if area > 0.5 else "safer"
        return None


def meaning(column: Profile, status: str) -> str | None:
    """The key of `[outcome]` under which a status probably belongs."""
    key = categories.key(status)
    found = next((name for name, form in _MEANINGS.items() if re.search(form, key)), None)
    is_flag = key in ("0", "1", "true", "false", "y", "n", "yes", "no", "ja", "nein", "是", "否")
    if is_flag and column.named("good|paid|repaid") and not column.named("bad|not"):
        return "good" if found == "bad" else "bad"
    return found


def is_blank(status: str) -> bool:
    return status.lower() in MISSING


def _is_outcome(column: Profile) -> bool:
    if column.distinct > 30 or column.named(_PAST):
        return False
    statuses = [s for s in column.texts.unique().drop_null().to_pylist() if not is_blank(s)]
    known = [status for status in statuses if meaning(column, status)]
    if column.numbers is not None:
        return column.named(_OUTCOME) and len(known) == len(statuses)
    telling = any(len(status) > 5 and meaning(column, status) == "bad" for status in known)
    return (
        telling
        or (column.named(_OUTCOME) and bool(known))
        or column.named("^(loan status|outcome)$")
    )


def _bad_flags(outcome: Profile) -> NDArray[np.float64]:
    """1 for bad, 0 for good, NaN for neither."""
    statuses, index = rows.spellings(outcome.texts)
    flags: dict[str | None, float] = {"bad": 1.0, "good": 0.0, "closed": 0.0}
    return np.array([flags.get(meaning(outcome, status), np.nan) for status in statuses])[index]


def _is_date(column: Profile) -> bool:
    if column.numbers is not None:  # 41927 may be an income, and 201410 an id
        return column.dates is not None and (column.named(_WHEN) or column.named(_SCORED))
    return column.dates is not None or column.unclear_dates


def _is_share(column: Profile) -> bool:
    """A PD written as 4.5 for 4.5% counts too, so that its refusal names the cure."""
    return len(column.amounts) > 2 and column.amounts[0] >= 0 and column.amounts[-1] <= 100


def _is_label(column: Profile) -> bool:
    many = column.distinct > min(1_000, max(20, column.filled / 2))
    return many and (column.numbers is None or column.named("id|key|index|unnamed"))


def _is_amount(column: Profile) -> bool:
    coded = column.named(_CODED) and not np.any(column.amounts % 1)
    return column.numbers is not None and not coded and not column.share(r"(?i)^(0\d|true$|false$)")
