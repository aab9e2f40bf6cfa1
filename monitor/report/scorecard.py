"""The findings of the sections on the points table and the model terrain."""

from monitor.language import _, ngettext
from monitor.report import wording
from monitor.report.formats import listing, number, percent
from monitor.result import Evaluation
from monitor.result.scorecard import ModelTerrain

NOTABLE_SHIFT = 0.02  # of the widest spread of points in a feature


def headline(evaluation: Evaluation) -> str | None:
    card = evaluation.scorecard
    if card is None:
        return None
    check = wording.find_check(evaluation, "score_mismatch")
    if check and check.status in wording.BREACHED:
        return ngettext(
            "{count} delivered score differs from the points table",
            "{count} delivered scores differ from the points table",
            round(card.scoring.mismatched),
        ).format(count=number(card.scoring.mismatched))
    if flipped := [name for name, f in card.features.items() if any(b.reversed for b in f.bins)]:
        return _("Risk has reversed in part of {features}").format(
            features=listing([wording.quoted(name) for name in flipped], 2)
        )
    shifts = {name: f.shift for name, f in card.features.items() if f.shift is not None}
    if not shifts:
        has_iv = any(feature.iv is not None for feature in card.features.values())
        return _("No bin’s risk has reversed since launch") if has_iv else None
    name = max(shifts, key=lambda name: abs(shifts[name]))
    worths = ([b.points for b in f.bins if b.points is not None] for f in card.features.values())
    widest = max(max(points, default=0) - min(points, default=0) for points in worths)
    if abs(shifts[name]) <= NOTABLE_SHIFT * widest:
        return _("Each feature gives about the points that it gave at launch")
    return _("{feature} has moved the mean score most, by {points} points").format(
        feature=wording.quoted(name), points=number(shifts[name], 1, signed=True)
    )


def terrain_headline(evaluation: Evaluation) -> str | None:
    if not evaluation.model_terrains:
        return None
    found = max(evaluation.model_terrains, key=lambda terrain: _reach(terrain)[2])
    low, high, _width = _reach(found)
    names = {"x": wording.quoted(found.x), "y": wording.quoted(found.y)}
    if found.pd:
        text = _("{x} and {y} alone take the model’s PD from {low} to {high}")
        return text.format(low=percent(low), high=percent(high), **names)
    text = _("{x} and {y} alone take the model’s score from {low} to {high}")
    return text.format(low=number(low), high=number(high), **names)


def _reach(terrain: ModelTerrain) -> tuple[float, float, float]:
    heights = [height or 0.0 for row in terrain.pd or terrain.points or [[0]] for height in row]
    return min(heights), max(heights), max(heights) - min(heights)
