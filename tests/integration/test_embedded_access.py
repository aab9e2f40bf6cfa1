"""Who runs the embedded server, and who can reach it."""

import os
import pwd
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from monitor.errors import MonitorError
from monitor.store.embedded import binaries, running
from monitor.store.embedded.programs import server_account
from tests.embedded import ask, is_stopped, socket_folder

as_root = pytest.mark.skipif(
    os.geteuid() != 0 or sys.platform != "linux", reason="only root on Linux can act as others"
)


@pytest.fixture
def home():
    """A short path that every user can enter."""
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        Path(name).chmod(0o755)
        yield Path(name).resolve()


@pytest.fixture
def forbid(tmp_path, monkeypatch):
    """Make a program fail, as it does in a container."""

    def forbid(program):
        (tmp_path / program).write_text("#!/bin/sh\necho 'Operation not permitted' >&2\nexit 1\n")
        (tmp_path / program).chmod(0o700)
        monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)

    return forbid


def nobody_can(test, path):
    nobody = pwd.getpwnam("nobody")
    account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
    return subprocess.run(["test", test, path], **account).returncode == 0


def test_there_is_no_tcp_port_and_all_it_makes_is_private(home):
    with running(home) as url:
        assert ask(url, "SHOW listen_addresses") == ""
        assert socket_folder(url).is_relative_to(home)
        assert [path for path in home.rglob("*") if path.lstat().st_mode & 0o077] == []
    assert home.stat().st_mode & 0o777 == 0o755


def test_the_socket_is_never_where_others_could_replace_it(home):
    home.chmod(0o777)
    with running(home) as url:
        outer = socket_folder(url).parent
        assert outer.parent == Path("/tmp")
        assert (outer.stat().st_uid, outer.stat().st_mode & 0o777) == (os.geteuid(), 0o700)
    with running(home) as again:
        assert again != url
    assert not outer.exists()


def test_a_folder_open_to_others_is_refused(home):
    (home / "postgres").mkdir()
    (home / "postgres").chmod(0o755)
    with pytest.raises(MonitorError, match="chmod 700"), running(home):
        pass


def test_a_server_started_by_hand_is_left_alone(home):
    with running(home):
        pass
    control = [*server_account().prefix, binaries() / "pg_ctl", "-D", home / "postgres/data"]
    options = ["-o", f"-k {home}/postgres/data", "-l", home / "postgres/data/log"]
    subprocess.run([*control, "start", *options], check=True)
    try:
        with pytest.raises(MonitorError, match="by hand"), running(home):
            pass
    finally:
        subprocess.run([*control, "stop"], check=True)


@as_root
def test_another_users_folder_is_refused(home):
    (home / "postgres").mkdir(mode=0o700)
    shutil.chown(home / "postgres", "nobody")
    with pytest.raises(MonitorError, match="another user"), running(home):
        pass


@as_root
def test_root_needs_no_user_namespace_and_lets_no_one_in(home, forbid, monkeypatch):
    forbid("unshare")
    with running(home) as url:
        ask(url, "CREATE TABLE kept AS SELECT 42")
        assert (home / "postgres/data").owner() == "nobody"
        assert nobody_can("-x", home)
        assert not nobody_can("-e", socket_folder(url))
        assert not nobody_can("-e", home / "postgres/data")
    assert is_stopped(home)
    monkeypatch.undo()
    with running(home) as url:
        assert ask(url, "TABLE kept") == 42


@as_root
def test_root_is_told_the_cure_when_it_cannot_drop_its_rights(home, forbid):
    forbid("unshare")
    forbid("setpriv")
    with pytest.raises(MonitorError, match=r"ordinary user.*MONITOR_DATABASE_URL"), running(home):
        pass


@as_root
def test_an_ordinary_user_can_run_it(home):
    # Root's Python and checkout may be out of that user's reach, so it drops its rights last.
    package = binaries().parents[1]
    for folder in (binaries().parent, package.with_suffix(".libs")):
        shutil.copytree(folder, home / folder.relative_to(package.parent))
    (home / package.name / "__init__.py").touch()
    code = """
import os, pathlib, sys, psycopg
from monitor.store.embedded import running
sys.path.insert(0, sys.argv[1])
os.setgroups([]); os.setgid(65534); os.setuid(65534)
with running(pathlib.Path(sys.argv[1], "own")) as url, psycopg.connect(url) as connection:
    print(*connection.execute("SELECT 42").fetchone())
"""
    (home / "own").mkdir()
    os.chown(home / "own", 65534, 65534)
    assert subprocess.check_output([sys.executable, "-c", code, home], text=True) == "42\n"
    assert is_stopped(home / "own")
