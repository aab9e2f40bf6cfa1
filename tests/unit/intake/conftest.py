import pytest

from monitor import rows
from monitor.intake import lines


@pytest.fixture
def saved(tmp_path):
    """Writes bytes, text or a list of lines to a file."""

    def save(content, name="loans.csv"):
        if isinstance(content, list):
            content = "\n".join(content) + "\n"
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(rows, "BATCH_ROWS", 4)
    monkeypatch.setattr(lines, "BLOCK_BYTES", 200)
