"""The report's sections, in order. Contents and numbering follow from those that are present.

To add one, write `templates/report/sections/NAME.html` and a headline, and list it here.
"""

from dataclasses import dataclass

from monitor.language import _
from monitor.report import governance, headlines, kit, scorecard
from monitor.result import Evaluation


@dataclass(frozen=True)
class Section:
    number: int
    name: str
    title: str
    headline: str


def present(evaluation: Evaluation) -> list[Section]:
    possible = (
        ("checks", _("Checks and breaches"), headlines.checks),
        ("data", _("Data"), headlines.data),
        ("score", _("Score stability"), headlines.score),
        ("features", _("Feature stability"), headlines.features),
        ("scorecard", _("Scorecard"), scorecard.headline),
        ("ranking", _("Ranking"), headlines.ranking),
        ("rank_order", _("Rank order"), headlines.rank_order),
        ("calibration", _("Calibration"), headlines.calibration),
        ("early", _("Before outcomes mature"), kit.early),
        ("decisions", _("Decisions"), kit.decisions),
        ("migration", _("Migration between grades"), kit.migration),
        ("segments", _("Segments"), kit.segments),
        ("groups", _("Groups"), kit.groups),
        ("challenger", _("Challenger"), kit.challenger),
        ("terrains", _("Risk terrains"), headlines.terrains),
        ("model_terrains", _("Model terrains"), scorecard.terrain_headline),
        ("governance", _("Changes and findings"), governance.headline),
        ("sign_off", _("Sign-off"), headlines.sign_off),
        ("methods", _("Methods and record"), headlines.methods),
    )
    found = [(name, title, line) for name, title, find in possible if (line := find(evaluation))]
    return [Section(number, *section) for number, section in enumerate(found, 1)]
