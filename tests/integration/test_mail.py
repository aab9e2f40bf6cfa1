import hmac
import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import trustme
from aiosmtpd.smtp import AuthResult

from monitor import months
from monitor.errors import InputError, MonitorError
from monitor.jobs import registry
from monitor.jobs.notify import sending, trial
from tests import books
from tests.service import COMMITTEE, OWNER, Service, receiving, text_of

pytest_plugins = ["tests.service"]
pytestmark = pytest.mark.usefixtures("cheap_reports")

OTHER = "other@example.com"
NO_SUCH_USER = "550 5.1.1 No such user"
LOGIN = "mailer:p%40ss@"


def with_a_report(database, folder, **changes):
    changes = {"notify": {"reports": [OWNER, OTHER]}, "outcome": None} | changes
    service = Service(database, folder, **changes).on("2024-07-05")
    service.load(books.loans(500))
    return service


def outcomes(mail):
    return [(delivery.recipient, delivery.outcome) for delivery in mail.deliveries]


def test_mail_waits_for_a_server_and_is_sent_once(database, tmp_path, monkeypatch):
    service = with_a_report(database, tmp_path)
    assert not service.tick().undelivered
    assert (service.mail[0].state, service.mail[0].deliveries) == ("waiting", [])
    with receiving(monkeypatch) as inbox:
        inbox.stop()
        assert service.tick().undelivered == 2
        inbox.start()
        inbox.replies = {"DATA": "451 4.3.0 Later"}
        assert service.tick().undelivered == 2
        inbox.replies = {OTHER: "450 4.2.0 Greylisted"}
        assert service.tick().undelivered == 1
        inbox.replies = {}
        assert not service.tick(patient=True).sent
        service.tick("2024-07-05T00:04", patient=True)
        service.tick()
    assert [message.recipients for message in inbox.messages] == [[OWNER], [OTHER]]
    assert {message["Message-ID"] for message in inbox.messages} == {service.mail[0].message_id}
    assert service.mail[0].state == "sent"


def test_a_refused_recipient_stops_no_other(database, tmp_path, inbox):
    service = with_a_report(database, tmp_path)
    inbox.replies = {OWNER: NO_SUCH_USER}
    service.tick()
    inbox.replies = {}
    service.tick()
    assert outcomes(service.mail[0]) == [(OWNER, "refused"), (OTHER, "sent")]
    sending.send_waiting(database, refused_too=True)
    assert [message.recipients for message in inbox.messages] == [[OTHER], [OTHER], [OWNER]]
    assert service.kinds == ["report", "refused"]


@pytest.mark.parametrize("reply", [NO_SUCH_USER, "550 5.7.133 Not allowed to write to this group"])
def test_the_other_alert_readers_hear_once_of_a_refused_address(database, tmp_path, inbox, reply):
    notify = {"alerts": [OWNER, OTHER], "reports": [OWNER, COMMITTEE]}
    service = with_a_report(database, tmp_path, notify=notify)

    def alerts_after(month, replies):
        inbox.replies = replies
        service.on(f"{months.shift(month, 1)}-05").load(books.loans(500, month))
        service.tick()
        service.tick()
        return [message for message in inbox.messages if "refused" in message["Subject"]]

    (alert,) = alerts_after("2024-06", {OWNER: reply})
    assert alert.recipients == [OTHER]
    for part in (OWNER, reply, "Monthly report on loans, 2024-06"):
        assert part in text_of(alert)
    assert len(alerts_after("2024-07", {OWNER: reply})) == 1
    assert len(alerts_after("2024-08", {})) == 1
    assert len(alerts_after("2024-09", {OWNER: reply})) == 2


def test_a_refusal_waits_for_a_reader_even_after_retirement(database, tmp_path, inbox):
    service = with_a_report(database, tmp_path, notify={"reports": [OWNER]})
    service.call(registry.retire, "replaced", "2024-06")
    inbox.replies = {OWNER: NO_SUCH_USER}
    service.tick()
    assert not service.tick().worked
    service.update(notify={"reports": [OWNER], "alerts": [OTHER]}, outcome=None)
    service.tick()
    assert inbox.subjects(OTHER) == ["Email about loans is being refused"]


def test_a_relay_that_refuses_us_loses_no_mail(database, tmp_path, inbox):
    service = with_a_report(database, tmp_path)
    inbox.replies = dict.fromkeys([OWNER, OTHER], "554 5.7.1 Relay access denied")
    service.tick()
    assert service.mail[0].state == "waiting"


@pytest.mark.parametrize(
    "title",
    [
        "A\r\nBcc: spy@example.com\n\n<script>",
        "A\u2028Bcc: spy@example.com\x85<script>{month}",
        "=?utf-8?q?A=0D=0ABcc=3A_spy=40example.com?= <script>",
    ],
)
def test_a_title_cannot_add_a_header_or_markup(database, tmp_path, inbox, title):
    with_a_report(database, tmp_path, title=title).tick()
    (message,) = inbox.messages
    assert (message["Bcc"], message.recipients) == (None, [OWNER, OTHER])
    assert message["Subject"].endswith("2024-06: Green")
    assert "&lt;script&gt;" in message.get_body(("html",)).get_content()
    assert "<script>" not in message.get_body(("html",)).get_content()


@pytest.mark.parametrize("address", ["a@b.com\nBcc: c@d.com", "a@b.com, c@d.com", "webhook", ""])
def test_a_reader_must_be_one_address(address):
    with pytest.raises(InputError, match="not one email address"):
        books.model(notify={"alerts": [address]})


@pytest.fixture
def tls(tmp_path, monkeypatch):
    """Makes a server's settings. Only the default authority is trusted."""
    trusted = trustme.CA()
    trusted.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    logins = []

    def check(server, session, envelope, mechanism, given):
        logins.append(given)
        return AuthResult(success=given == (b"mailer", b"p@ss"), handled=False)

    def settings(host="127.0.0.1", authority=trusted, implicit=False):
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert(host).configure_cert(context)
        if implicit:
            how = {"scheme": "smtps", "ssl_context": context, "auth_require_tls": False}
        else:
            how = {"tls_context": context, "require_starttls": True, "auth_required": True}
        return {"authenticator": check, **how}

    settings.logins = logins
    return settings


@pytest.mark.parametrize("implicit", [False, True], ids=["starttls", "smtps"])
def test_tls_with_a_login_works(monkeypatch, tls, implicit):
    with receiving(monkeypatch, LOGIN, **tls(implicit=implicit)) as inbox:
        assert trial.email([OWNER]) == {OWNER: ("sent", None)}
    assert len(inbox.messages) == len(tls.logins) == 1


@pytest.mark.parametrize("implicit", [False, True], ids=["starttls", "smtps"])
@pytest.mark.parametrize("fault", ["name", "authority"])
def test_a_bad_certificate_is_refused_before_the_login(monkeypatch, tls, implicit, fault):
    wrong = {"host": "mail.example.com"} if fault == "name" else {"authority": trustme.CA()}
    with (
        receiving(monkeypatch, LOGIN, **tls(implicit=implicit, **wrong)) as inbox,
        pytest.raises(MonitorError, match="certificate verify failed"),
    ):
        trial.email([OWNER])
    assert not inbox.messages and not tls.logins


def test_a_wrong_password_is_said(monkeypatch, tls):
    with receiving(monkeypatch, "mailer:x@", **tls()), pytest.raises(MonitorError, match="535"):
        trial.email([OWNER])


def test_a_server_elsewhere_must_offer_starttls(monkeypatch, inbox):
    monkeypatch.setattr("monitor.jobs.notify.smtp.is_loopback", lambda host: False)
    with pytest.raises(MonitorError, match="STARTTLS"):
        trial.email([OWNER])
    assert not inbox.messages


@pytest.mark.parametrize("url", ["smtp://me:s3/cr3t@127.0.0.1", "http://127.0.0.1:1", "s3cr3t"])
def test_a_malformed_url_is_not_repeated(monkeypatch, url):
    monkeypatch.setenv("MONITOR_SMTP_URL", url)
    with pytest.raises(InputError, match="must look like") as refusal:
        trial.email([OWNER])
    assert "s3" not in str(refusal.value)


def test_the_webhook_is_signed_and_retried(database, tmp_path, monkeypatch, caplog):
    received, answers = [], [500, 200]

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append((self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(answers.pop(0))
            self.end_headers()

    caplog.set_level("INFO")
    notify = {"webhook_url_env": "HOOK", "webhook_secret_env": "HOOK_KEY"}
    service = with_a_report(database, tmp_path, notify=notify)
    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("HOOK", f"http://127.0.0.1:{server.server_port}/t0ken")
        monkeypatch.setenv("HOOK_KEY", "k3y")
        try:
            for _tick in range(3):
                service.tick()
        finally:
            server.shutdown()
    assert outcomes(service.mail[0]) == [("webhook", "deferred"), ("webhook", "sent")]
    (_headers, first), (headers, body) = received
    signed = hmac.digest(b"k3y", headers["X-Monitor-Timestamp"].encode() + b"." + body, "sha256")
    assert (headers["X-Monitor-Signature"], body) == (f"sha256={signed.hex()}", first)
    event = json.loads(body)
    assert (event["kind"], event["month"], event["status"]) == ("report", "2024-06", "green")
    head = service.sql(f"select hash from events where number = {event['history']['number']}")
    assert head == [(event["history"]["hash"],)]
    assert "t0ken" not in caplog.text + str(service.mail)
