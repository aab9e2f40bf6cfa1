"""What all tables of the model file share."""

from difflib import get_close_matches
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints, model_validator

from monitor import months

Column = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Month = Annotated[str, AfterValidator(months.parse)]


class UnknownKey(ValueError):
    def __init__(self, key: str, known: list[str]) -> None:
        nearest = get_close_matches(key.lower(), known, n=1, cutoff=0)[0]
        super().__init__(f"unknown key. The nearest known one is {nearest!r}")
        self.key = key


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, table: Any) -> Any:
        if isinstance(table, dict):
            for key in table:
                if key not in cls.model_fields:
                    raise UnknownKey(key, list(cls.model_fields))
        return table
