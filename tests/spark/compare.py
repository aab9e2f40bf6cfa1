import pytest

from monitor.jobs.proof.replay import _mismatches


def differences(local, on_spark, *ignored):
    """Where two results differ by more than the rounding of sums. Inputs have other names."""
    found = _mismatches(local, on_spark, "")
    return [
        each
        for each in found
        if not each.path.startswith(ignored)
        and not (each.path.startswith("data.receipts") and each.path.endswith(".name"))
        and not (isinstance(each.stored, float) and each.replayed == pytest.approx(each.stored))
    ]
