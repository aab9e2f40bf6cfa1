"""The web app on a real database, and visitors to it."""

import re
from html import unescape
from html.parser import HTMLParser

from fastapi.testclient import TestClient

from monitor.jobs import access
from monitor.store import web_sessions
from monitor.web.app import create_app

PASSWORD = "correct horse battery"


class FilledForm(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "form":
            self.action, self.fields = given["action"], {}
        elif tag in ("select", "textarea"):
            self.inside = given["name"]
        elif "selected" in given:
            self.fields[self.inside] = given["value"]
        elif tag == "input" and (given.get("type") != "radio" or "checked" in given):
            self.fields[given["name"]] = given.get("value", "")

    def handle_data(self, data):
        if self.lasttag == "textarea":
            self.fields.setdefault(self.inside, data)


class Visitor(TestClient):
    def send_form(self, path, /, **fields):
        """Post as a page's form does, with the token that pages are given."""
        token = re.search(r'name="csrf" value="(\w+)"', self.get("/sign-in").text)[1]
        return self.post(path, data={"csrf": token, **fields})

    def sign_in(self, name, password=PASSWORD, **fields):
        return self.send_form("/sign-in", name=name, password=password, **fields)

    def use_link(self, link):
        """Open a one-time link, and press its button."""
        return self.send_again(self.get(link))

    def send_again(self, page, /, **changed):
        """Send the last form of a page, as the page has filled it in."""
        form = FilledForm(page.text)
        return self.post(form.action, data=form.fields | changed)

    def read(self, path):
        """A page's words."""
        response = self.get(path, follow_redirects=True)
        assert response.status_code == 200, words(response)
        return words(response)

    @property
    def is_signed_in(self):
        return self.get("/account").status_code == 200


class Site:
    def __init__(self, database, healthy=None):
        self.database, self.app = database, create_app(database, healthy)

    def stranger(self, **options):
        return Visitor(self.app, follow_redirects=False, **options)

    def visitor(self, name, since=None):
        visitor = self.stranger()
        with self.database.session(now=since) as session:
            visitor.cookies["monitor_session"] = web_sessions.start(session, name)
        return visitor

    def program(self, scope, since=None):
        with self.database.session(now=since) as session:
            secret = access.add_token(session, f"for-{scope}", scope, 30)
        return self.stranger(headers={"authorization": f"Bearer {secret}"})

    def call(self, job, *arguments):
        with self.database.session() as session:
            return job(session, *arguments)


def words(response):
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", response.text)).split())
