"""`[thresholds]`: the lender's policy on how much change is too much."""

from typing import Any, Self

from pydantic import PositiveFloat, model_validator

from monitor.spec.outcome import Outcome
from monitor.spec.section import Section


class Limits(Section):
    amber: PositiveFloat
    red: PositiveFloat

    @model_validator(mode="after")
    def _amber_comes_first(self) -> Self:
        if self.amber > self.red:
            raise ValueError(f"amber ({self.amber:g}) must not be above red ({self.red:g})")
        return self


class ShareLimits(Limits):
    @model_validator(mode="after")
    def _are_shares(self) -> Self:
        if self.red > 1:
            raise ValueError(
                f"these limits are fractions: write {self.red / 100:g} for {self.red:g}%"
            )
        return self


class CalibrationLimits(Limits):
    cautious: PositiveFloat

    @model_validator(mode="after")
    def _straddle_one(self) -> Self:
        if not self.cautious < 1 < self.amber:
            raise ValueError("these are ratios to expected bads: cautious is under 1, amber over 1")
        return self


class RatioLimits(Limits):
    @model_validator(mode="after")
    def _are_over_one(self) -> Self:
        if self.amber <= 1:
            raise ValueError("these are ratios to the bads that launch had: amber is over 1")
        return self


class VolumeLimits(Section):
    amber: PositiveFloat


class Thresholds(Section):
    score_psi: Limits = Limits(amber=0.10, red=0.25)
    feature_psi: Limits = Limits(amber=0.10, red=0.25)
    ks_distance: ShareLimits = ShareLimits(amber=0.10, red=0.20)
    ks_drop: ShareLimits = ShareLimits(amber=0.10, red=0.20)
    gini_drop: ShareLimits = ShareLimits(amber=0.10, red=0.20)
    calibration: CalibrationLimits = CalibrationLimits(amber=1.25, red=1.5, cautious=0.67)
    vintage: RatioLimits = RatioLimits(amber=1.25, red=1.5)
    early_outcome: RatioLimits = RatioLimits(amber=1.25, red=1.5)
    volume: VolumeLimits = VolumeLimits(amber=0.25)

    @model_validator(mode="before")
    @classmethod
    def _keep_unnamed_defaults(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        return {
            name: dict(cls.model_fields[name].default) | limits
            if name in cls.model_fields and isinstance(limits, dict)
            else limits
            for name, limits in table.items()
        }

    def in_use(self, outcome: Outcome | None) -> dict[str, dict[str, float]]:
        """Those of early warnings are left out unless the model has them."""
        used = {
            "vintage": outcome and outcome.vintage_months,
            "early_outcome": outcome and outcome.early,
        }
        return self.model_dump(exclude={name for name, has in used.items() if not has})
