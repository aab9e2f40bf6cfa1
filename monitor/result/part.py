"""What all parts of a result share."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, PlainSerializer

# A number of loans. With sample weights it is their sum, and may have a fraction.
Count = Annotated[float, PlainSerializer(lambda count: int(count) if count % 1 == 0 else count)]
Interval = tuple[float, float]  # at 95%


class Part(BaseModel):
    """Stored results must open for ever, so a field that is added later needs a default."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)
