"""The one place that reads the clock. Everything else is told the time."""

from datetime import UTC, date, datetime
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

if TYPE_CHECKING:
    from monitor.spec import Spec


def now() -> datetime:
    return datetime.now(UTC)


def today(spec: "Spec", moment: datetime | None = None) -> date:
    """The day in the model's time zone."""
    return (moment or now()).astimezone(ZoneInfo(spec.timezone)).date()
