"""`[source]`, `[schedule]` and `[notify]`: how the service runs by itself."""

from typing import Annotated, Self

from pydantic import Field, NonNegativeInt, model_validator

from monitor.spec.section import Column, Section


class Source(Section):
    files: str | None = None
    url_env: str | None = None
    query: str | None = None
    updated_column: Column | None = None
    overlap_days: NonNegativeInt = 7

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if not (bool(self.url_env) == bool(self.query) != bool(self.files)):
            raise ValueError("give either files, or both url_env and query")
        return self


class Sources(Section):
    loans: Source | None = None
    outcomes: Source | None = None


class Schedule(Section):
    report_day: Annotated[int, Field(ge=1, le=31)] = 5


class Notify(Section):
    alerts: tuple[str, ...] = ()
    reports: tuple[str, ...] = ()
