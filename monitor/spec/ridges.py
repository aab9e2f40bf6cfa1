"""`[ridges]`: what a bad loan costs, and the regions that the lender wants watched."""

from typing import Annotated, Self

from pydantic import Field, StringConstraints, model_validator

from monitor import categories
from monitor.spec.section import Column, Section


class Where(Section):
    """One feature's part in a region: its range, or any of its values, or a blank."""

    feature: Column
    above: float | None = None
    at_least: float | None = None
    below: float | None = None
    at_most: float | None = None
    values: tuple[str | int | float | bool, ...] = ()
    missing: bool = False

    @property
    def has_range(self) -> bool:
        return {self.above, self.at_least, self.below, self.at_most} != {None}

    @model_validator(mode="after")
    def _selects_something(self) -> Self:
        if not (self.has_range or self.values or self.missing):
            raise ValueError("give above, at_least, below, at_most, values or missing = true")
        lows = [limit for limit in (self.above, self.at_least) if limit is not None]
        highs = [limit for limit in (self.below, self.at_most) if limit is not None]
        if len(lows) > 1 or len(highs) > 1:
            raise ValueError("give at most one of above and at_least, and of below and at_most")
        closed = self.above is None and self.below is None
        if lows and highs and (lows > highs or (lows == highs and not closed)):
            raise ValueError(f"no value of {self.feature!r} lies within these limits")
        if not all(map(categories.key, self.values)):
            raise ValueError("values lists a blank; write missing = true instead")
        return self


class Watch(Section):
    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80)]
    where: Annotated[tuple[Where, ...], Field(min_length=1, max_length=10)]


class Ridges(Section):
    loss_given_default: Annotated[float, Field(gt=0, le=1)] | None = None
    watch: Annotated[tuple[Watch, ...], Field(max_length=50)] = ()

    def refuse_unknown_features(self, numeric: tuple[str, ...], names: tuple[str, ...]) -> None:
        for region in self.watch:
            place = f"ridges.watch {region.name!r}"
            if [other.name for other in self.watch].count(region.name) > 1:
                raise ValueError(f"{place} is named twice; give each region its own name")
            for where in region.where:
                feature = where.feature
                if feature not in names:
                    raise ValueError(f"{place}: {feature!r} must be a name from [features]")
                if [other.feature for other in region.where].count(feature) > 1:
                    raise ValueError(f"{place}: give all the limits of {feature!r} in one entry")
                if feature not in numeric and where.has_range:
                    raise ValueError(f"{place}: {feature!r} is categorical, so list its values")
                if feature in numeric and any(isinstance(v, str | bool) for v in where.values):
                    raise ValueError(f"{place}: {feature!r} is numeric, so values must be numbers")
