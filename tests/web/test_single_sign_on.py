"""OpenID Connect, against a provider on loopback."""

import base64
import hashlib
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest
from joserfc import jwt
from joserfc.jwk import ECKey

from monitor.errors import InputError
from monitor.jobs import access
from tests.web.site import Site

NAME = "reviewer@lender.example"
KEY, OTHER_KEY = (ECKey.generate_key(parameters={"kid": "one"}) for _ in range(2))


class Answers(BaseHTTPRequestHandler):
    def do_GET(self):
        issuer = self.server.issuer
        settings = {
            "issuer": issuer,
            "authorization_endpoint": f"{issuer}/authorize",
            "token_endpoint": f"{issuer}/token",
            "jwks_uri": f"{issuer}/keys",
            "id_token_signing_alg_values_supported": ["ES256"],
        }
        self.answer({"keys": [KEY.as_dict(private=False)]} if self.path == "/keys" else settings)

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["content-length"])).decode()))
        digest = hashlib.sha256(form["code_verifier"].encode()).digest()
        assert base64.urlsafe_b64encode(digest).decode()[:-1] == self.server.asked["code_challenge"]
        assert self.headers["authorization"] == f"Basic {base64.b64encode(b'app:secret').decode()}"
        self.answer({"access_token": "a", "token_type": "Bearer", "id_token": self.server.token})

    def answer(self, content):
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    def log_message(self, *_arguments):
        pass


@pytest.fixture
def sign_on(database, monkeypatch):
    """Goes through the flow with these claims changed, and says whose session it started."""
    provider = HTTPServer(("127.0.0.1", 0), Answers)
    provider.issuer = f"http://127.0.0.1:{provider.server_port}"
    settings = {"ISSUER": provider.issuer, "CLIENT_ID": "app", "CLIENT_SECRET": "secret"}
    for name, value in settings.items():
        monkeypatch.setenv(f"MONITOR_OIDC_{name}", value)
    monkeypatch.setenv("MONITOR_WEB_URL", "http://testserver")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    site = Site(database)
    site.call(access.add_user, NAME, "auditor")

    def go_through(key=KEY, state=None, **changes):
        visitor, now = site.stranger(), int(time.time())
        sent_to = urlsplit(visitor.get("/sign-in/sso").headers["location"])
        asked = provider.asked = dict(parse_qsl(sent_to.query))
        claims = {"iss": provider.issuer, "sub": "1", "aud": "app", "iat": now, "exp": now + 60}
        claims |= {"nonce": asked["nonce"], "email": NAME, "email_verified": True} | changes
        provider.token = jwt.encode({"alg": "ES256", "kid": "one"}, claims, key)
        answer = {"code": "code", "state": state or asked["state"]}
        assert visitor.get(asked["redirect_uri"], params=answer).status_code < 500
        return NAME if NAME in visitor.get("/account").text else None

    threading.Thread(target=provider.serve_forever, args=[0.01]).start()
    yield go_through
    provider.shutdown()
    provider.server_close()


def test_only_a_sound_answer_about_a_known_user_signs_in(sign_on):
    for fault in [
        {"key": OTHER_KEY},
        {"state": "of another browser"},
        {"nonce": "of another attempt"},
        {"aud": "another app"},
        {"iss": "https://another.invalid"},
        {"exp": 1},
        {"email_verified": False},
        {"email": "unknown@lender.example"},
    ]:
        assert sign_on(**fault) is None, fault
    assert sign_on(email=NAME.upper()) == NAME


def test_a_user_is_their_first_identity_and_not_their_address(sign_on, database):
    assert sign_on() == NAME
    assert sign_on(sub="someone who was given the address") is None
    assert sign_on(email="renamed@lender.example") == NAME
    with database.session() as session:
        access.forget_identity(session, NAME)
    assert sign_on(sub="2") == NAME
    with database.session() as session:
        access.set_active(session, NAME, False)
    assert sign_on(sub="2") is None


def test_half_a_setting_is_refused_at_the_start(database, monkeypatch):
    monkeypatch.setenv("MONITOR_OIDC_CLIENT_ID", "app")
    with pytest.raises(InputError, match="MONITOR_OIDC_ISSUER"):
        Site(database)
