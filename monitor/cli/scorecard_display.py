"""Fitted scorecards, scales and recalibrations, written for a terminal."""

import json
import os
import shlex
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from monitor import months
from monitor.cli.console import count, say, table, write
from monitor.cli.display import figure

if TYPE_CHECKING:
    from monitor.result.recalibration import Proposal, ProposedScale
    from monitor.scorecard.development import Figures
    from monitor.scorecard.importing import Imported
    from monitor.spec import Spec
    from monitor.spec.scale import Scale

_METHODS = {
    "current": "Current PDs",
    "shift": "Intercept shift",
    "sigmoid": "Sigmoid",
    "isotonic": "Isotonic curve",
}


def _scale_lines(scale: "Scale | ProposedScale") -> str:
    keys = ("base_score", "good_to_bad_odds", "pdo")
    return "\n".join(["  [scale]", *(f"  {key} = {getattr(scale, key):.10g}" for key in keys)])


def _toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def fitted(figures: "Figures") -> None:
    from monitor.analysis.evaluate import LEAKY_KS

    sides = {"Fitted on": figures.development, "Held out": figures.holdout}
    table(
        ("Loans", "From", "To", "Count>", "Bads>", "AUC>", "KS>"),
        (
            (
                *(title, side.first_day or "-", side.last_day or "-"),
                *(f"{side.loans:,.0f}", f"{side.bads:,.0f}", figure(side.auc), figure(side.ks)),
            )
            for title, side in sides.items()
        ),
    )
    write()
    table(
        ("Feature", "Bins>", "IV>", "Coefficient>"),
        ((f.name, f.bins, figure(f.iv), figure(f.coefficient)) for f in figures.features),
    )
    if figures.split == "id":
        write("Note: the loans have no two dates to split by, so they were split at random.")
    if figures.left_out:
        write(f"Note: left out {count(figures.left_out, 'row')} without a settled outcome.")
    if figures.unfinished_months:
        write(f"Note: too many outcomes are unknown in {', '.join(figures.unfinished_months)}.")
    if figures.unused_features:
        write(f"Note: left out for not varying: {', '.join(figures.unused_features)}.")
    if against := [feature.name for feature in figures.features if feature.coefficient < 0]:
        write(
            f"Note: the points of {', '.join(against)} run against the bad rates, since other "
            "features overlap. Consider fitting without them."
        )
    if figures.holdout.ks > LEAKY_KS:
        write("Note: a KS this high suggests that a feature leaks the outcome.")


def after_fitting(
    path: Path, spec: "Spec", figures: "Figures", card: Path, baseline: Path, as_of: date | None
) -> None:
    from monitor.spec import reading, scorecard

    needed = [] if spec.scale == figures.scale else [_scale_lines(figures.scale)]
    name = os.path.relpath(card, path.parent)
    if scorecard.settings(reading.read_text(path)).get("scorecard", {}).get("table") != name:
        needed.append(f"  [scorecard]\n  table = {_toml(name)}")
    if needed:
        say("\n".join([f"Put this in {path}:", *needed]))
    seen = f" --as-of {as_of}" if as_of else ""
    say(f"Next: monitor model add {path}, or update if it is there already; then")
    say(f"  monitor baseline set {spec.name} {shlex.quote(str(baseline))} --sample holdout{seen}")


def imported(result: "Imported", output: Path) -> None:
    from monitor.spec.points import card

    features = card(result.rows).features
    say(f"Wrote {output}: {count(len(features), 'feature')}, from a table in {result.source} form.")
    for note in result.notes:
        say(f"Note: {note}")
    say("The model file needs these, and the [scale] that the points were made with:")
    write("[features]")
    write(f"numeric = {_toml([name for name, found in features.items() if found.ranges])}")
    write(f"categorical = {_toml([name for name, found in features.items() if not found.ranges])}")
    codes = [f"{_toml(name)} = {list(f.codes)}" for name, f in features.items() if f.codes]
    if codes:
        write(f"special = {{ {', '.join(codes)} }}")
    write(f"\n[scorecard]\ntable = {_toml(str(output))}")


def scale(line: tuple[float, float], steps: list[dict[str, float]]) -> None:
    write(f"points = {line[0]:.4f} + {line[1]:.4f} x ln(good-to-bad odds)")
    table(
        ("Points>", "PD>", "Goods for each bad>"),
        ((f"{s['score']:.1f}", f"{s['pd']:.4%}", f"{s['good_to_bad_odds']:,.2f}") for s in steps),
    )


def proposal(result: "Proposal") -> None:
    write(
        f"{result.model}: {count(result.loans, 'matured loan')} scored in "
        f"{months.span(result.cohorts)}, with {count(result.bads, 'bad')}."
    )
    write("Each loan is judged by a curve that was fitted without it.\n")
    table(
        ("Method", "Log loss>", "Brier>", "Actual/expected>", "Error by band>", ""),
        (
            (
                *(_METHODS[c.method], figure(c.log_loss, ".5f"), figure(c.brier, ".5f")),
                *(figure(c.calibration), figure(c.band_error, ".2%")),
                "proposed" if c.method == result.chosen else "",
            )
            for c in result.candidates
        ),
    )
    write()
    if result.chosen == "current":
        write("No method beats the current PDs by more than chance, so no change is proposed.")
        return
    in_points = result.score_unit == "points"
    table(
        ("Points>",) * in_points + ("Current PD>", "Proposed PD>"),
        (
            (f"{s.score:g}",) * in_points + (figure(s.current_pd, ".3%"), figure(s.pd, ".3%"))
            for s in result.table
        ),
    )
    write()
    nearest = " (the straight line nearest to the curve)" if result.chosen == "isotonic" else ""
    if result.scale:
        write(f"The proposed scale{nearest}:\n{_scale_lines(result.scale)}")
    elif result.intercept is not None:
        write(f"New log-odds{nearest}: {result.intercept:.4f} + {result.slope:.4f} x the current")
    write("Nothing was changed. Once it is approved, deploy it and update the model file.")
