"""Files, frames and query results in; checked, typed rows out. All input errors start here."""

from monitor.intake.delivery import Chunk, Delivery, read_loans, read_outcomes
from monitor.intake.sources import Source

__all__ = ["Chunk", "Delivery", "Source", "read_loans", "read_outcomes"]
