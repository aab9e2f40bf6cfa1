"""Whole processes, timed from outside."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

QUIET = {"DO_NOT_TRACK": "1", "EVIDENTLY_DISABLE_TELEMETRY": "1", "NML_DISABLE_USAGE_LOGGING": "1"}
PEERS = {
    "toad": [
        "toad==0.1.7",
        "numpy",
        "pandas",
        "scipy",
        "scikit-learn",
        "pyarrow",
        "sqlalchemy",
        "psycopg[binary]",
    ],
    "evidently": ["evidently==0.7.23", "pandas<3.1", "pyarrow"],
}
MONITOR = [Path(sys.executable).with_name("monitor")]


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float  # of the process itself; a database server's is in the wall time only
    megabytes: float
    output: str

    @property
    def answer(self):
        return json.loads(self.output)

    def __add__(self, other):
        memory = max(self.megabytes, other.megabytes)
        return Cost(self.wall + other.wall, self.cpu + other.cpu, memory, other.output)

    def __str__(self):
        return f"{self.wall:7.2f} s wall {self.cpu:7.2f} s CPU {self.megabytes:6.0f} MB"


def once(command, **environment):
    # A child starts with its parent's peak memory, so a small process stands in between.
    launcher = [sys.executable, "-S", __file__, *map(str, command)]
    done = subprocess.run(
        launcher, env=os.environ | QUIET | environment, capture_output=True, text=True
    )
    if done.returncode:
        raise SystemExit(f"{command} failed:\n{done.stderr}")
    return Cost(*json.loads(done.stderr.splitlines()[-1]), done.stdout)


def best(attempt, repeats):
    """The quickest of several attempts: noise only ever adds time."""
    return min((attempt() for _ in range(repeats)), key=lambda cost: cost.wall)


def side(script, python=sys.executable):
    return [python, Path(__file__).with_name("sides") / f"{script}.py"]


def peer_python(folder, peer):
    """The interpreter of an environment that holds only this peer."""
    home = folder / f"venv-{peer}"
    if not (home / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", home], check=True)
        subprocess.run([home / "bin" / "pip", "install", "--quiet", *PEERS[peer]], check=True)
        (home / "ready").touch()
    return home / "bin" / "python"


if __name__ == "__main__":
    started = time.perf_counter()
    _pid, status, usage = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    figures = time.perf_counter() - started, usage.ru_utime + usage.ru_stime, megabytes
    print(f"\n{json.dumps(figures)}", file=sys.stderr)
    sys.exit(os.waitstatus_to_exitcode(status))
