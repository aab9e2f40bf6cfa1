"""Hands one email to the mail server that the environment names."""

import ipaddress
import os
import smtplib
import ssl
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import parseaddr
from typing import Self
from urllib.parse import unquote, urlsplit

from monitor.errors import InputError, MonitorError
from monitor.spec.operations import address
from monitor.store.outbox import Outcome

TIMEOUT_SECONDS = 30
Results = dict[str, tuple[Outcome, str | None]]


class Unreachable(MonitorError):
    """Nothing can be sent this way just now, whatever the message."""


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def is_set_up() -> bool:
    return bool(os.environ.get("MONITOR_SMTP_URL", "").strip())


@dataclass(frozen=True)
class Server:
    host: str
    port: int
    implicit_tls: bool
    sender: Address
    user: str = field(repr=False)
    password: str = field(repr=False)

    @classmethod
    def from_environment(cls) -> Self:
        written = os.environ.get("MONITOR_SMTP_URL", "").strip()
        try:
            url = urlsplit(written)
            port = url.port or {"smtp": 587, "smtps": 465}[url.scheme]
            sound = url.scheme in ("smtp", "smtps") and not (
                url.path[1:] or url.query or url.fragment
            )
        except (ValueError, KeyError):  # their messages may quote the password
            sound = False
        if not sound or not url.hostname:
            raise InputError(
                "MONITOR_SMTP_URL must look like smtp://user:password@host:587 or smtps://..., "
                "with special characters in the password percent-encoded."
            )
        sender = os.environ.get("MONITOR_MAIL_FROM", "").strip()
        try:
            named = Address(parseaddr(sender)[0], addr_spec=address(sender))
        except ValueError:
            raise InputError(
                "Set MONITOR_MAIL_FROM to the sender's address, such as monitor@example.com."
            ) from None
        user, password = unquote(url.username or ""), unquote(url.password or "")
        if not (user + password).isascii():
            raise InputError("The login in MONITOR_SMTP_URL must be in ASCII.")
        return cls(url.hostname, port, url.scheme == "smtps", named, user, password)

    def email(
        self, to: Sequence[str], subject: str, message_id: str, written: datetime, text: str
    ) -> EmailMessage:
        message = EmailMessage(SMTP.clone(cte_type="7bit"))
        message["From"], message["To"] = self.sender, ", ".join(to)
        message["Subject"] = subject.replace("=?", "= ?")  # =?...?= could decode to a line break
        message["Date"], message["Message-ID"] = written, message_id
        message["Auto-Submitted"] = "auto-generated"
        message.set_content(text)
        return message

    def send(self, message: EmailMessage, recipients: Sequence[str]) -> Results:
        with self._connected() as client:
            sent: Outcome = "sent"
            try:
                refused = client.send_message(message, self.sender.addr_spec, recipients)
            except smtplib.SMTPRecipientsRefused as error:
                refused, sent = error.recipients, "deferred"
            except OSError as error:
                return dict.fromkeys(recipients, ("deferred", self._said(error)))
        results: Results = dict.fromkeys(recipients, (sent, None))
        for recipient, (code, reply) in refused.items():
            # Refusing to relay, or wanting a login, is about our settings and not the address.
            final = code >= 500 and code != 530 and not reply.startswith(b"5.7.")
            said = self._said(smtplib.SMTPResponseException(code, reply))
            results[recipient] = "refused" if final else "deferred", said
        return results

    @contextmanager
    def _connected(self) -> Iterator[smtplib.SMTP]:
        try:
            client = (
                smtplib.SMTP_SSL(
                    self.host,
                    self.port,
                    timeout=TIMEOUT_SECONDS,
                    context=ssl.create_default_context(),
                )
                if self.implicit_tls
                else smtplib.SMTP(self.host, self.port, timeout=TIMEOUT_SECONDS)
            )
        except (OSError, UnicodeError) as error:
            raise self._unreachable(error) from None
        with closing(client):
            try:
                self._greet(client)
            except OSError as error:
                raise self._unreachable(error) from None
            yield client
            with suppress(OSError):  # the message has been accepted, however the parting goes
                client.quit()

    def _greet(self, client: smtplib.SMTP) -> None:
        client.ehlo_or_helo_if_needed()
        # Only on this machine may a server do without encryption.
        local = is_loopback(self.host) and not client.has_extn("starttls")
        if not self.implicit_tls and not local:
            client.starttls(context=ssl.create_default_context())
        if self.user:
            client.login(self.user, self.password)

    def _unreachable(self, error: Exception) -> Unreachable:
        return Unreachable(f"The mail server {self.host}:{self.port} failed: {self._said(error)}")

    def _said(self, error: Exception) -> str:
        said = str(error) or type(error).__name__
        if isinstance(error, smtplib.SMTPResponseException):
            reply = error.smtp_error
            text = reply.decode(errors="replace") if isinstance(reply, bytes) else reply
            said = f"{error.smtp_code} {text}"
        said = said.replace(self.password, "***") if self.password else said
        return " ".join(said.replace("\0", " ").split())[:500]
