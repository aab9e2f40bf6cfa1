"""`[scale]`: what a score's points mean."""

import math
from typing import Literal, Self

from pydantic import PositiveFloat, model_validator

from monitor.spec.section import Section


class Scale(Section):
    base_score: float | None = None
    good_to_bad_odds: PositiveFloat | None = None
    pdo: PositiveFloat | None = None
    higher_is: Literal["safer", "riskier"] = "safer"

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        given = [part is not None for part in (self.base_score, self.good_to_bad_odds, self.pdo)]
        if any(given) and not all(given):
            raise ValueError("give all of base_score, good_to_bad_odds and pdo, or only higher_is")
        if all(given) and self.higher_is == "riskier":
            raise ValueError('a scale with a pdo rises with safety; remove higher_is = "riskier"')
        return self

    @property
    def line(self) -> tuple[float, float] | None:
        """(offset, factor) in: points = offset + factor × ln(good-to-bad odds)."""
        if self.base_score is None or self.good_to_bad_odds is None or self.pdo is None:
            return None
        factor = self.pdo / math.log(2)
        return self.base_score - factor * math.log(self.good_to_bad_odds), factor
