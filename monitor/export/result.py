"""A result as a workbook: its checks, and the tables behind them."""

from monitor.export.sheets import PERCENT, WHOLE, Row, Sheet, Styled, to_xlsx
from monitor.language import _, speaking
from monitor.result import Evaluation
from monitor.result.stability import Drift

_FIGURE = "0.0000"


def xlsx(evaluation: Evaluation) -> bytes:
    """Cells hold the full figures. A table with no rows is left out."""
    with speaking(evaluation.about.language):
        others = (table(evaluation) for table in (_bins, _rank_order, _ridges, _trend))
        return to_xlsx([_checks(evaluation), *(sheet for sheet in others if sheet.rows)])


def _checks(evaluation: Evaluation) -> Sheet:
    header = [_("Check"), _("Subject"), _("Light"), _("Value"), _("Amber"), _("Red"), _("Why")]
    rows: list[Row] = [
        [c.name, c.subject, c.status, Styled(c.value, _FIGURE), c.amber, c.red, c.why]
        for c in evaluation.checks
    ]
    which = _("{model}, {month}, version {version}: {status}").format(
        **evaluation.model_dump(include={"model", "month", "version", "status"})
    )
    return Sheet(_("Checks"), header, rows, [evaluation.about.title, which, *evaluation.notes])


def _bins(evaluation: Evaluation) -> Sheet:
    drifts: list[tuple[str, Drift]] = []
    if stability := evaluation.stability:
        drifts = [(evaluation.about.score_column, stability.score), *stability.features.items()]
    header = [_("Column"), _("Bin"), _("Launch loans"), _("Loans now"), _("Launch"), _("Now")]
    rows: list[Row] = [
        [
            name,
            row.label,
            *(Styled(count, WHOLE) for count in (row.baseline, row.current)),
            *(Styled(share, PERCENT) for share in (row.baseline_share, row.current_share)),
            Styled(row.psi, _FIGURE),
        ]
        for name, drift in drifts
        for row in drift.bins
    ]
    return Sheet(_("Stability"), [*header, _("PSI")], rows)


def _rank_order(evaluation: Evaluation) -> Sheet:
    now = evaluation.performance
    samples = [(_("Now"), now), (_("Launch"), now.baseline)] if now else []
    header = [_("Sample"), _("Band"), _("Loans"), _("Bads"), _("Expected bads"), _("Bad rate")]
    rows: list[Row] = [
        [
            title,
            band.label,
            *(Styled(count, WHOLE) for count in (band.loans, band.bads, band.expected_bads)),
            *(Styled(rate, PERCENT) for rate in (band.bad_rate, band.predicted_rate)),
        ]
        for title, sample in samples
        for band in sample.bands
    ]
    return Sheet(_("Rank order"), [*header, _("Predicted")], rows)


def _ridges(evaluation: Evaluation) -> Sheet:
    header = [_("Region"), _("State"), _("Loans"), _("Bads"), _("Expected bads"), _("Excess loss")]
    rows: list[Row] = [
        [
            r.words,
            r.state,
            *(Styled(count, WHOLE) for count in (r.loans, r.bads, r.expected_bads, r.excess_loss)),
            r.sql,
        ]
        for r in evaluation.ridges
    ]
    return Sheet(_("Ridges"), [*header, "SQL"], rows)


def _trend(evaluation: Evaluation) -> Sheet:
    header = [_("Month"), _("Light"), _("Loans"), _("Score PSI"), _("AUC"), _("KS")]
    rows: list[Row] = [
        [
            p.month,
            p.status,
            Styled(p.loans, WHOLE),
            *(Styled(value, _FIGURE) for value in (p.score_psi, p.auc, p.ks, p.calibration)),
        ]
        for p in (*evaluation.trend, evaluation.point)
    ]
    return Sheet(_("Trend"), [*header, _("Actual over expected bads")], rows)
