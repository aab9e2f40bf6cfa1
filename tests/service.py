"""A real SMTP server on loopback, and a model that is fed and ticked through simulated time.

It is imported before it is loaded as a plugin, so: PYTEST_DONT_REWRITE
"""

import os
import socket
import sqlite3
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from email import message_from_bytes, policy

import pytest
from aiosmtpd.controller import Controller

from monitor.jobs import baseline, registry
from monitor.jobs.schedule import duties
from monitor.jobs.schedule.status import standing
from monitor.jobs.schedule.tick import Tick
from monitor.spec import Spec
from monitor.store import models, outbox, runs
from tests import books
from tests.product import Lender

OWNER, COMMITTEE = "owner@example.com", "committee@example.com"
NOTIFY = {"alerts": [OWNER], "reports": [COMMITTEE]}


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


class Inbox:
    """Keeps what it accepts. `replies` has its answer for an address, or for "DATA"."""

    def __init__(self):
        self.port, self.messages, self.replies, self._controller = free_port(), [], {}, None

    def start(self, **options):
        self._controller = Controller(self, "127.0.0.1", self.port, ready_timeout=60, **options)
        self._controller.start()

    @property
    def is_up(self):
        return self._controller is not None

    def stop(self):
        if self.is_up:
            self._controller.stop()
        self._controller = None

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address not in self.replies:
            envelope.rcpt_tos.append(address)
        return self.replies.get(address, "250 OK")

    async def handle_DATA(self, server, session, envelope):
        if "DATA" not in self.replies:
            message = message_from_bytes(envelope.content, policy=policy.default)
            message.recipients = envelope.rcpt_tos
            self.messages.append(message)
        return self.replies.get("DATA", "250 OK")

    def to(self, address):
        return [message for message in self.messages if address in message.recipients]

    def subjects(self, address):
        return [str(message["Subject"]) for message in self.to(address)]


def text_of(message):
    return message.get_body(("plain",)).get_content()


@contextmanager
def receiving(monkeypatch, login="", scheme="smtp", **options):
    inbox = Inbox()
    inbox.start(**options)
    monkeypatch.setenv("MONITOR_SMTP_URL", f"{scheme}://{login}127.0.0.1:{inbox.port}")
    monkeypatch.setenv("MONITOR_MAIL_FROM", "Monitor <monitor@example.com>")
    try:
        yield inbox
    finally:
        inbox.stop()


@pytest.fixture
def inbox(monkeypatch):
    with receiving(monkeypatch) as server:
        yield server


@pytest.fixture
def cheap_reports(monkeypatch):
    """Typesetting takes most of a month's time, and is not what these tests are about."""
    monkeypatch.delenv("MONITOR_SMTP_URL", raising=False)
    if not os.environ.get("SLOW_TESTS"):
        monkeypatch.setattr("monitor.report.pdf.render", cheap_report)


def cheap_report(evaluation):
    return f"%PDF-1.7 {evaluation.model} {evaluation.month} {evaluation.version}".encode()


def insert(path, name, frame):
    with closing(sqlite3.connect(path)) as connection:
        frame.to_sql(name, connection, if_exists="append", index=False)


class Service(Lender):
    """A model that was set up at `start`. Its work is done in this process."""

    def __init__(self, database, folder, launch=None, text=None, start="2024-01-01", **changes):
        text = text or books.model_text(**{"notify": NOTIFY, "terrain": {"pairs": []}} | changes)
        self.database, self.spec, self.now = database, Spec.parse(text, folder), at(start)
        self.name, self.folder = self.spec.name, folder
        with database.session(now=self.now) as session:
            registry.add(session, self.spec)
        self.call(baseline.set_from_file, books.launch(1500) if launch is None else launch)

    def call(self, job, *arguments, **options):
        with self.database.session(now=self.now) as session:
            return job(session, self.name, *arguments, **options)

    def on(self, moment):
        self.now = at(moment)
        return self

    def tick(self, moment=None, **options):
        self.now = at(moment) if moment else self.now
        return Tick(self.database, 5, self.now, attend=duties.attend, **options).run()

    def drop(self, name, table, modified=None):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(table if isinstance(table, str) else table.to_csv(index=False))
        os.utime(path, (at(modified).timestamp(),) * 2 if modified else None)
        return path

    def _read(self, query):
        return self.call(lambda session, name: query(session, models.get(session, name)))

    @property
    def mail(self):
        return self._read(outbox.every)

    @property
    def kinds(self):
        return [mail.kind for mail in self.mail]

    @property
    def versions(self):
        return [(run.month, run.version) for run in self._read(runs.every)]

    @property
    def standing(self):
        return self._read(standing)

    def result(self, month):
        return self._read(lambda s, model: runs.result(s, runs.get(s, model, month)))

    def count(self, table):
        return self.sql(f"SELECT count(*) FROM {table}")[0][0]
