"""What a run found, as typed data. Its JSON is what is stored, and all that a report reads."""

from monitor.result.evaluation import Evaluation

__all__ = ["Evaluation"]
