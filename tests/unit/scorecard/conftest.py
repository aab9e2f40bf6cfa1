import json

import pytest

from monitor.cli import scorecard


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs a command in `tmp_path`, and gives what it printed, or its JSON."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        scorecard.app([*map(str, arguments)], standalone_mode=False)
        out, err = capsys.readouterr()
        return json.loads(out) if "--json" in arguments else out + err

    return run
