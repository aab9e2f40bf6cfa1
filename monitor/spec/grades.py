"""`[grades]`: the lender's master scale. Without one, launch's score bands are the grades."""

from itertools import pairwise
from typing import Annotated, Self

from pydantic import Field, model_validator

from monitor.spec.section import Column, Section

MAX_GRADES = 30


class Grades(Section):
    pd_up_to: Annotated[
        dict[Column, Annotated[float, Field(gt=0, le=1)]], Field(max_length=MAX_GRADES)
    ] = {}
    column: Column | None = None
    asset_correlation: Annotated[float, Field(ge=0, lt=1)] = 0.0

    @model_validator(mode="after")
    def _is_one_scale(self) -> Self:
        limits = list(self.pd_up_to.values())
        if limits and self.column:
            raise ValueError("give either pd_up_to or column")
        if limits and (limits[-1] != 1 or any(low >= high for low, high in pairwise(limits))):
            raise ValueError(
                "list pd_up_to from the safest grade, with rising limits that end at 1, "
                "as in { A = 0.01, B = 0.05, C = 1 }"
            )
        return self
