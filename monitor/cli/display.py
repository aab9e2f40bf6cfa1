"""Results and loads, written for a terminal."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from monitor import months
from monitor.cli.console import count, moment, say, table, write
from monitor.language import _, speaking

if TYPE_CHECKING:
    from monitor.jobs.loading import Loaded
    from monitor.result import Evaluation
    from monitor.result.record import Receipt
    from monitor.store.runs import Run

_MOST_GREEN_FEATURES = 15


def figure(value: float | None, form: str = ".3f") -> str:
    return "-" if value is None else format(value, form)


def evaluation(result: "Evaluation") -> None:
    """The result's sentences are in the model's language; the labels around them are English."""
    with speaking(result.about.language):
        _evaluation(result)


def _evaluation(result: "Evaluation") -> None:
    from monitor.report import ridges, wording

    version = f", version {result.version}" if result.version else ""
    write(f"{result.about.title}, {result.month}{version}: {result.status.upper()}")
    write(wording.verdict(result))
    write()
    write(f"Stability:    {wording.month_loans(result)}")
    if result.about.window_months is not None:
        write(f"Performance:  {wording.cohort_loans(result)}")
    if (now := result.performance) and now.auc is not None:
        write(
            f"              AUC {now.auc:.3f} (launch {figure(now.baseline.auc)}), "
            f"KS {figure(now.ks)} (launch {figure(now.baseline.ks)})"
        )
    write()
    checks = wording.worst_first(result.checks)
    quiet = [c for c in checks if c.name == "feature_psi" and c.status == "green"]
    hidden = quiet[_MOST_GREEN_FEATURES:]
    table(
        ("Light", "Check", "Value>", "Why"),
        (
            (check.status, wording.check_title(check), wording.check_value(check), check.why)
            for check in checks
            if check not in hidden
        ),
    )
    if hidden:
        write(f"Green too: {count(len(hidden), 'more feature')}.")
    for ridge in result.ridges:
        heading, state = _("{state} ridge {name}, where {region}:"), ridges.state_word(ridge.state)
        write("\n" + heading.format(state=state, name=ridge.name, region=ridge.words))
        write("  " + " ".join([ridges.outcome(ridge), *ridges.stakes(result, ridge.name)]))
    if result.ridges:
        write()
    for note in [*result.notes, *(result.record.changes if result.record else ())]:
        write(f"Note: {note}")


def runs(stored: Iterable["Run"]) -> None:
    table(
        ("Month", "Version>", "Status", "Loans>", "Score PSI>", "KS>", "AUC>", "A/E>", "Run at"),
        (
            (
                run.month,
                run.version,
                run.status,
                figure(run.summary_json["point"]["loans"], ",.0f"),
                *(figure(run.summary_json["point"][name]) for name in ("score_psi", "ks", "auc")),
                figure(run.summary_json["point"]["calibration"], ".2f"),
                moment(run.created_at),
            )
            for run in stored
        ),
    )


def load(loaded: "Loaded", dry_run: bool = False) -> None:
    contents, receipt = loaded.contents, loaded.contents.receipt
    assert receipt is not None
    rows = count(receipt.rows, "row")
    if loaded.number is None:
        say(f"{receipt.name}: read {rows}, with nothing new. Nothing changed.")
    else:
        say(f"{receipt.name}: read {rows}{'' if dry_run else f' as load {loaded.number}'}.")
    scored_in = f" of {months.span(sorted(contents.received))}" if contents.received else ""
    for title, tally in ((f"Loans{scored_in}", contents.loans), ("Outcomes", contents.outcomes)):
        if tally.new or tally.corrected or tally.repeated:
            say(
                f"  {title}: {tally.new:,} new, {tally.corrected:,} corrected, "
                f"{tally.repeated:,} unchanged"
            )
    if purged := contents.loans.purged or contents.outcomes.purged:
        say(f"  Left out: {count(purged, 'row')} of months that were purged")
    if contents.unmatched:
        unmatched = count(contents.unmatched, "outcome")
        say(f"  Unmatched: {unmatched} matched no loan; kept, in case the loans come later")
    set_aside(receipt)


def set_aside(receipt: "Receipt") -> None:
    """Say what a file held that was not used as data."""
    if receipt.skipped_lines:
        kinds = ", ".join(f"{lines:,} {kind}" for kind, lines in receipt.skipped_lines.items())
        total = count(sum(receipt.skipped_lines.values()), "line")
        say(f"{receipt.name}: skipped {total} with no data ({kinds}).")
    if receipt.duplicates:
        say(f"{receipt.name}: left out {count(receipt.duplicates, 'row')} that it held twice.")
    if receipt.blank_statuses:
        say(f"{receipt.name}: no status in {count(receipt.blank_statuses, 'row')}.")
