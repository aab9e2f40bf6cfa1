"""`[segments]` and `[challenger]`: other ways to cut, and to score, the same loans."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from monitor.spec.section import Column, Section

Names = Annotated[tuple[Column, ...], Field(max_length=10)]


class Segments(Section):
    columns: Names = ()  # each value gets its own lights
    groups: Names = ()  # of people, whose treatment is compared

    @field_validator("columns", "groups")
    @classmethod
    def _are_distinct(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        if len(set(names)) < len(names):
            raise ValueError("list each column once")
        return names


class Challenger(Section):
    column: Column
    higher_is: Literal["safer", "riskier"]
