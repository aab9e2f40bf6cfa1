"""`./run` sets up once, and again only when it must. Installers are stand-ins that keep a log."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

UV = """[ "$1" = --version ] && exit
echo "uv $*" >>"$LOG"
echo 'import os, sys; print(os.getcwd(), sys.argv[1:])' >.venv/bin/monitor
"""


class Checkout:
    def __init__(self, folder):
        self.folder = folder
        self.root = folder / "my checkout"
        (self.root / "monitor").mkdir(parents=True)
        shutil.copy(Path(__file__).parents[2] / "run", self.root)
        for name in ("pyproject.toml", "constraints.txt"):
            (self.root / name).touch()
        for name in ("weasyprint.py", "log"):
            (folder / name).touch()
        self.program("uv", UV)
        self.program("uname", "echo Linux")
        self.program("apt-get", 'echo "apt-get $*" >>"$LOG"; : >"$PYTHONPATH/weasyprint.py"')

    def program(self, name, script):
        (self.folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.folder / name).chmod(0o700)

    def start(self, *words):
        environment = {
            "PATH": f"{self.folder}:{os.defpath}",
            "PYTHON": sys.executable,
            "PYTHONPATH": str(self.folder),
            "LOG": str(self.folder / "log"),
        }
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        command = [self.root / "run", *words]
        return subprocess.Popen(command, cwd=self.folder, env=environment, text=True, **pipes)

    def run(self, *words):
        return self.start(*words).communicate()

    def calls(self, program):
        lines = (self.folder / "log").read_text().splitlines()
        return [line for line in lines if line.startswith(program)]


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path)


def test_words_reach_monitor_in_the_callers_folder(checkout):
    assert checkout.run("load", "a b.csv")[0] == f"{checkout.folder} ['load', 'a b.csv']\n"


def test_set_up_is_done_once_even_by_two_at_a_time(checkout):
    for process in [checkout.start("demo"), checkout.start("demo")]:
        assert "['demo']" in process.communicate()[0]
    assert checkout.run("demo")[1] == ""
    assert len(checkout.calls("uv")) == 1


@pytest.mark.parametrize("change", ["pyproject.toml", "constraints.txt", ".venv/.unfinished", None])
def test_set_up_is_redone_after_a_change_an_interruption_or_a_move(checkout, change):
    checkout.run("demo")
    if change:
        (checkout.root / change).write_text("# changed")
    else:
        checkout.root = checkout.root.rename(checkout.folder / "moved")
    assert "['demo']" in checkout.run("demo")[0]
    assert len(checkout.calls("uv")) == 2


def test_pango_is_installed_for_root_and_named_for_others(checkout):
    (checkout.folder / "weasyprint.py").write_text("raise OSError('no Pango')")
    checkout.program("id", "echo 1000")
    output, errors = checkout.run("demo")
    assert (output, checkout.calls("apt-get")) == ("", [])
    assert "libpango-1.0-0" in errors.splitlines()[-1]
    assert "['history']" in checkout.run("history")[0]
    checkout.program("id", "echo 0")
    assert "['demo']" in checkout.run("demo")[0]
    assert "libpango-1.0-0" in checkout.calls("apt-get")[-1]
