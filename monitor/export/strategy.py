"""Strategy tables as a workbook of matrices, and as one long table."""

from collections.abc import Callable, Sequence

from monitor.export.sheets import PERCENT, WHOLE, Row, Sheet, Styled, to_csv, to_xlsx
from monitor.language import _
from monitor.result.ridges import Card
from monitor.result.strategy import Strategy, Zone

_SAFEST_TO_RISKIEST = ("BFD9EE", "E1EDF7", "F7F7F2", "FBDCC4", "F0A58F")


def csv(strategy: Strategy) -> bytes:
    """One row for each zone, with all its figures and its SQL."""
    return to_csv(_zones(strategy))


def xlsx(strategy: Strategy, about: Sequence[str] = (), harsh: Sequence[Card] = ()) -> bytes:
    """`about` says which model and loans these are. `harsh` are a run's chances to lend."""

    def matrix(name: str, note: str, cell: Callable[[Zone], Styled]) -> Sheet:
        lines = zip(strategy.y_labels, strategy.zones, strict=True)
        rows: list[Row] = [[label, *map(cell, zones)] for label, zones in lines]
        return Sheet(name, ["", *strategy.x_labels], rows, [*about, note])

    steps = max(len(strategy.tiers) - 1, 1)
    fills = {
        tier.name: _SAFEST_TO_RISKIEST[round(index * (len(_SAFEST_TO_RISKIEST) - 1) / steps)]
        for index, tier in enumerate(strategy.tiers)
    }
    limits = _(", ").join(f"{tier.name} ≤ {100 * tier.up_to:.3g}%" for tier in strategy.tiers)
    approve = (
        _("Approve a {score} of this or more, for a bad rate of at most {target:.1%}.")
        if strategy.higher_is_safer
        else _("Approve a {score} of this or less, for a bad rate of at most {target:.1%}.")
    )
    return to_xlsx(
        [
            matrix(
                _("Risk tiers"),
                _("By smoothed bad rate: {limits}. Blank: too few loans.").format(limits=limits),
                lambda zone: Styled(zone.tier, fill=fills.get(zone.tier or "")),
            ),
            matrix(
                _("Bad rates"),
                _("Actual bad rates, drawn toward the model's where loans are few."),
                lambda zone: Styled(zone.smoothed_rate, PERCENT, fills.get(zone.tier or "")),
            ),
            matrix(
                _("Cut-offs"),
                approve.format(score=strategy.score_column, target=strategy.target_bad_rate),
                lambda zone: Styled(_cut_off(zone)),
            ),
            matrix(
                _("Manual review"),
                _("Zones in which the score alone should not decide."),
                lambda zone: Styled(_review(zone), fill="FBDCC4" if zone.review else None),
            ),
            _chances(strategy, harsh, about),
            _zones(strategy),
        ]
    )


def _cut_off(zone: Zone) -> str | float:
    if zone.cut_off is None:
        return _("too few loans") if "thin" in zone.review else _("none")
    return _("all seen") if zone.cut_off.score is None else zone.cut_off.score


def _review(zone: Zone) -> str | None:
    reasons = {
        "ridge": _("ridge {names}").format(names=_(", ").join(zone.ridges)),
        "thin": _("too few loans"),
        "over_target": _("no score meets the target"),
    }
    return _("; ").join(reasons[reason] for reason in zone.review) or None


def _chances(strategy: Strategy, harsh: Sequence[Card], about: Sequence[str]) -> Sheet:
    zones = [(zone.rule, zone) for row in strategy.zones for zone in row if zone.harsh]
    rows: list[Row] = [
        [
            rule.words,
            Styled(figures.loans, WHOLE),
            Styled(figures.bad_rate, PERCENT),
            Styled(figures.predicted_rate, PERCENT),
            rule.sql,
        ]
        for rule, figures in [*((card, card) for card in harsh), *zones]
    ]
    note = (
        _("Loans here go bad less often than the model says, beyond chance.")
        if rows
        else _("No zone is safer than the model says by more than chance could explain.")
    )
    header = [_("Region"), _("Loans"), _("Bad rate"), _("Predicted"), "SQL"]
    return Sheet(_("Chances to lend"), header, rows, [*about, note])


def _zones(strategy: Strategy) -> Sheet:
    """Its column names are for programs, so they are not translated."""
    lines = [
        {"x": x, "y": y, **_fields(zone)}
        for y, zones in zip(strategy.y_labels, strategy.zones, strict=True)
        for x, zone in zip(strategy.x_labels, zones, strict=True)
    ]
    return Sheet(_("Zones"), list(lines[0]), [list(line.values()) for line in lines])


def _fields(zone: Zone) -> dict[str, Styled | str | None]:
    low, high = zone.bad_rate_interval or (None, None)
    cut_off = zone.cut_off
    return {
        "loans": Styled(zone.loans, WHOLE),
        "bads": Styled(zone.bads, WHOLE),
        "bad_rate": Styled(zone.bad_rate, PERCENT),
        "bad_rate_low": Styled(low, PERCENT),
        "bad_rate_high": Styled(high, PERCENT),
        "predicted_rate": Styled(zone.predicted_rate, PERCENT),
        "smoothed_rate": Styled(zone.smoothed_rate, PERCENT),
        "tier": zone.tier,
        "cut_off": Styled(cut_off.score if cut_off else None),
        "approved": Styled(
            cut_off.approved if cut_off else None if zone.tier is None else 0, PERCENT
        ),
        "approved_bad_rate": Styled(cut_off.bad_rate if cut_off else None, PERCENT),
        "review": _review(zone),
        "too_harsh": "yes" if zone.harsh else "no",
        "sql": zone.rule.sql,
    }
