"""Headlines of the validator's further sections. None leaves a section out."""

from monitor.language import _, ngettext
from monitor.report import wording
from monitor.report.formats import listing, number, percent
from monitor.result import Evaluation


def decisions(evaluation: Evaluation) -> str | None:
    found = evaluation.decisions
    if found is None:
        return None
    if found.month and found.month.approval_rate is not None:
        rate = percent(found.month.approval_rate)
        if found.baseline.approval_rate is None:
            return _("{rate} of applicants were approved").format(rate=rate)
        return _("{rate} of applicants were approved, against {launch} at launch").format(
            rate=rate, launch=percent(found.baseline.approval_rate)
        )
    if found.month and found.month.pass_rate is not None:
        return _("{rate} of scores pass the cut-off, against {launch} at launch").format(
            rate=percent(found.month.pass_rate), launch=percent(found.baseline.pass_rate)
        )
    return _("What the cut-off did to the matured loans") if found.matured else None


def early(evaluation: Evaluation) -> str | None:
    found = evaluation.early_warning
    if found is None:
        return None
    if found.vintages or any(outcome.now for outcome in found.outcomes):
        light = evaluation.lights.get("early")
        if light in wording.BREACHED:
            return _("Recent loans are going bad faster than launch’s did")
        if light == "green":
            return _("No early warning is in breach")
        if any(check.area == "early" and check.status == "green" for check in evaluation.checks):
            return _("No early warning is in breach, but not all could be judged")
        return _("It is too soon to tell how recent loans are doing")
    if found.outlook is None:
        return None
    return _("By their PDs, {rate} of this month’s loans will go bad").format(
        rate=percent(found.outlook.now.bad_rate)
    )


def migration(evaluation: Evaluation) -> str | None:
    moves = evaluation.migration
    if moves is None:
        return None
    return _(
        "Of accounts that stayed, {worse} moved to a riskier grade and {better} to a safer"
    ).format(worse=percent(moves.worsened, 0), better=percent(moves.improved, 0))


def segments(evaluation: Evaluation) -> str | None:
    every = [segment for cut in evaluation.segments for segment in cut.segments]
    if not every:
        return None
    if breached := [wording.quoted(s.label) for s in every if s.status in wording.BREACHED]:
        return ngettext(
            "{segments} is in breach", "{segments} are in breach", len(breached)
        ).format(segments=listing(breached, 3))
    if unjudged := sum(segment.status != "green" for segment in every):
        return _("No segment is in breach, but {count} of {total} could not be judged").format(
            count=unjudged, total=len(every)
        )
    return _("Every segment is green")


def groups(evaluation: Evaluation) -> str | None:
    every = [group for cut in evaluation.groups for group in cut.groups]
    if not every:
        return None
    # The lowest of many ratios is often a tiny group's luck, so this headline claims nothing.
    return _("How each group is treated, and how well its PDs fit")


def challenger(evaluation: Evaluation) -> str | None:
    found = evaluation.challenger
    if found is None:
        return None
    if found.p_value is None or found.p_value >= 0.05:
        line = _("Neither score clearly ranks better: AUC {challenger} against {champion}")
    elif found.difference > 0:
        line = _("The challenger ranks better: AUC {challenger} against {champion}")
    else:
        line = _("The challenger ranks less well: AUC {challenger} against {champion}")
    return line.format(
        challenger=number(found.challenger_auc, 3), champion=number(found.champion_auc, 3)
    )
