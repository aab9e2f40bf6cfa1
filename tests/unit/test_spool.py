import tempfile
from pathlib import Path

import pyarrow as pa
import pytest

from monitor import MonitorError, spool

WHOLE = pa.record_batch({"n": [*range(999), None], "text": [str(n) for n in range(1000)]})
BATCHES = [WHOLE.slice(start, start % 7) for start in range(0, 1000, 5)]


@pytest.mark.parametrize("memory", [0, 500, 1 << 20])
def test_batches_come_back_in_order_at_each_scan(monkeypatch, memory):
    monkeypatch.setattr(spool, "MEMORY_BYTES", memory)
    held = spool.Spool(BATCHES)
    first = list(held)
    held.add(WHOLE)
    assert list(held) == [*BATCHES, WHOLE]
    del held
    assert first == BATCHES


def test_spilled_batches_do_not_each_hold_a_file_open(monkeypatch):
    monkeypatch.setattr(spool, "MEMORY_BYTES", 0)
    before = len(list(Path("/dev/fd").iterdir()))
    kept = list(spool.Spool(BATCHES))
    assert len(list(Path("/dev/fd").iterdir())) <= before + 2 < before + len(kept)


def test_a_temporary_folder_that_cannot_be_used_is_a_plain_failure(monkeypatch, tmp_path):
    monkeypatch.setattr(spool, "MEMORY_BYTES", 0)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))
    with pytest.raises(MonitorError, match="TMPDIR"):
        spool.Spool([WHOLE])
