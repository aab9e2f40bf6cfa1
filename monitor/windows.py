"""When a window of whole months on book closes."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from monitor import rows


def closes(dates: pa.Array, window_months: int | NDArray[np.int64]) -> NDArray[np.int64]:
    """The same day of the month that many months on, or that month's last day."""
    month = rows.months(dates)
    into_month = rows.days(dates) - day_number(month)
    last_day = day_number(month + window_months + 1) - 1
    return np.minimum(day_number(month + window_months) + into_month, last_day)


def completed(dates: pa.Array, days: np.ndarray, most: int) -> NDArray[np.int64]:
    """How many of each loan's first `most` months on book had ended by its day."""
    reached = days.astype("datetime64[D]").astype("datetime64[M]")
    begun = (reached - rows.months(dates)).view(np.int64).clip(0, most + 1)
    return np.asarray((begun - (days < closes(dates, begun))).clip(0, most))


def day_number(months: NDArray[np.datetime64]) -> NDArray[np.int64]:
    return months.astype("datetime64[D]").view(np.int64)
