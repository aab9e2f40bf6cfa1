"""`[source]`, `[schedule]` and `[notify]`: how the service runs by itself."""

import re
from email.utils import getaddresses
from typing import Annotated, Self

from pydantic import AfterValidator, Field, PositiveInt, model_validator

from monitor.spec.section import Column, Section


def _variable(name: str) -> str:
    # The model file is stored for ever, so a URL pasted here would leave its password there.
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise ValueError("give the name of an environment variable, and put its value there")
    return name


def address(text: str) -> str:
    """The bare address of `risk@example.com` or `Risk <risk@example.com>`."""
    found = [bare for _name, bare in getaddresses([text])] if text.isprintable() else []
    word = r"[\w!#$%&'*+/=?^`{|}~-]+"
    if len(found) != 1 or not re.fullmatch(
        rf"{word}(\.{word})*@[\w-]+(\.[\w-]+)*", found[0], re.ASCII
    ):
        raise ValueError(f"{text!r} is not one email address, such as risk@example.com")
    return found[0]


Variable = Annotated[str, AfterValidator(_variable)]
Address = Annotated[str, AfterValidator(address)]


class Source(Section):
    files: str | None = None
    url_env: Variable | None = None
    query: str | None = None
    spark_table: str | None = None
    spark_query: str | None = None
    updated_column: Column | None = None
    overlap_days: Annotated[int, Field(ge=0, le=36_500)] = 7

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        kinds = self.files, self.query, self.spark_table, self.spark_query
        if sum(map(bool, kinds)) != 1 or bool(self.url_env) != bool(self.query):
            raise ValueError(
                "give either files, or both url_env and query, or spark_table, or spark_query"
            )
        if self.spark_sql and self.updated_column:
            raise ValueError("a Spark source is read whole; remove updated_column")
        return self

    @property
    def spark_sql(self) -> str | None:
        if self.spark_table:
            return f"SELECT * FROM {self.spark_table}"
        return self.spark_query and self.spark_query.strip().removesuffix(";")


class Sources(Section):
    loans: Source | None = None
    outcomes: Source | None = None

    @property
    def on_spark(self) -> bool:
        return bool(self.loans and self.loans.spark_sql)

    @model_validator(mode="after")
    def _are_in_one_place(self) -> Self:
        if self.outcomes and bool(self.outcomes.spark_sql) != self.on_spark:
            raise ValueError("read both loans and outcomes from Spark, or neither")
        return self


class Schedule(Section):
    report_day: Annotated[int, Field(ge=1, le=31)] = 5
    quiet_days: PositiveInt | None = None  # by default, learned from how loans have arrived
    early_warning: bool = True


class Notify(Section):
    alerts: tuple[Address, ...] = ()
    reports: tuple[Address, ...] = ()
    webhook_url_env: Variable | None = None
    webhook_secret_env: Variable | None = None

    @model_validator(mode="after")
    def _signs_its_webhook(self) -> Self:
        if bool(self.webhook_url_env) != bool(self.webhook_secret_env):
            raise ValueError("give both webhook_url_env and webhook_secret_env, or neither")
        return self
