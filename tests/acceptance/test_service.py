"""The service as a command, with real worker processes and a real PDF."""

import os
import signal
import subprocess
import time
from pathlib import Path

import httpx2 as httpx
from pypdf import PdfReader

from monitor import clock, months
from tests import books
from tests.product import COMMAND, saved
from tests.service import COMMITTEE, NOTIFY, OWNER, receiving


def set_up(cli, month):
    source = {"loans": {"files": "drop/*.csv"}}
    spec = books.model_file(
        ".", source=source, notify=NOTIFY, schedule={"report_day": 1}, outcome=None
    )
    cli("model", "add", spec)
    cli("baseline", "set", "loans", saved(books.launch(1000), "launch.csv"))
    Path("drop").mkdir()
    dropped = saved(books.loans(400, month, shift=1), "drop/loans.csv")
    os.utime(dropped, (time.time() - 90,) * 2)


def test_serve_reports_by_itself_and_its_backup_restores(cli, monkeypatch, stock_database_url):
    month = months.shift(months.of(clock.now().date()), -1)
    set_up(cli, month)
    with (
        receiving(monkeypatch) as inbox,
        subprocess.Popen(
            [*COMMAND, "serve", "--port", "0"], stderr=subprocess.PIPE, text=True
        ) as serve,
    ):
        try:
            address = None
            while address is None or len(inbox.messages) < 2:
                line = serve.stderr.readline()
                assert line and " ERROR " not in line, line
                address = line.split()[-1] if "Serving on" in line else address
            assert address.startswith("http://127.0.0.1:")
            assert httpx.get(f"{address}/healthz", trust_env=False, timeout=60).status_code == 200
        finally:
            serve.send_signal(signal.SIGTERM)
        assert "Traceback" not in serve.stderr.read()
    assert serve.returncode == 0
    assert len(inbox.to(OWNER)) == 1
    (attached,) = inbox.to(COMMITTEE)[0].iter_attachments()

    history = cli("history", "loans", "--json").json
    cli("backup", "all.zip")
    monkeypatch.setenv("MONITOR_DATABASE_URL", stock_database_url)
    cli("restore", "all.zip")
    cli("verify")
    assert cli("history", "loans", "--json").json == history
    cli("report", "loans", "--month", month, "-o", "restored.pdf")
    assert Path("restored.pdf").read_bytes() == attached.get_content()
    assert len(PdfReader("restored.pdf").pages) > 1


def test_with_no_mail_server_the_outbox_can_be_read(cli, monkeypatch):
    set_up(cli, "2024-06")
    Path("drop/bad.csv").write_text("id,date\n1,2024-06-01\n")
    os.utime("drop/bad.csv", (0, 1e9))
    said = cli("pull", "loans", status=2).err
    assert "400 new" in said and "drop/bad.csv: there is no column 'pd'" in said
    assert "Work failed for loans" in cli("tick", "--now", "2024-07-05T06:00", status=1).err

    status = cli("status", "--now", "2024-07-05").out
    for part in ("Due      2024-06", "no column 'pd'", "1 waiting", "No SMTP server is set up"):
        assert part in status
    assert cli("status", "--json").json[0]["failing"][0]["count"] == 2
    assert [mail["state"] for mail in cli("notify", "list", "--json").json] == ["waiting"]
    assert "drop/bad.csv could not be read" in cli("notify", "show", 1).out
    cli("notify", "test", status=2)
    with receiving(monkeypatch) as inbox:
        cli("notify", "test", "loans")
        cli("notify", "send")
    assert [message.recipients for message in inbox.messages] == [[OWNER, COMMITTEE], [OWNER]]
