"""Pages, forms, downloads and the API, on a model whose every name is markup."""

import io
import json
import re
from datetime import date, timedelta
from html import unescape
from html.parser import HTMLParser
from queue import Queue
from urllib.parse import urldefrag, urljoin

import openpyxl
import pypdf
import pytest

from monitor import clock
from monitor.jobs.proof import purge
from monitor.roles import Scope
from monitor.store import runs, web_sessions
from monitor.web import standings
from tests import books
from tests.product import Lender
from tests.web.site import FilledForm, words

MARKUP = '=1+1<x-evil a="b">{{7*7}}'
MODEL = "/models/贷款"
RUN = f"{MODEL}/runs/2024-06"
SOON = (clock.now() + timedelta(30)).date()
SETTINGS = {
    "name": "贷款",
    "title": MARKUP,
    "owner": MARKUP,
    "limitations": [MARKUP],
    "features": {"numeric": ["fico"], "categorical": [MARKUP]},
}


def marked(table):
    table = table.assign(id="LOAN-" + table["id"], term=table["term"].replace("60", MARKUP))
    return table.rename(columns={"term": MARKUP})


@pytest.fixture
def lender(site):
    """May was never run, April was, and June is red."""
    lender = Lender(site.database, marked(books.launch(1500)), **SETTINGS)
    lender.load(marked(books.book(["2024-04", "2024-05"], 600)), source_name=MARKUP)
    lender.load(marked(books.loans(900, shift=1)))
    lender.run("2024-04")
    lender.run()
    return lender


def breach_key(visitor):
    page = visitor.get(f"{MODEL}/breaches").text
    return unescape(re.search(r'name="breach" value="([^"]+)"', page)[1])


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.links = set(), set(), set()
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _value in attributes)
        self.links.update(value for name, value in attributes if name in ("href", "src"))


def test_users_text_stays_text_and_no_loan_shows_anywhere(site, lender):
    analyst, approver = site.visitor("analyst"), site.visitor("approver")
    about = {"breach": breach_key(analyst), "comment": MARKUP}
    finding = {"title": MARKUP, "owner": MARKUP, "severity": "high", "due": SOON}
    lender.update(**SETTINGS, tier=MARKUP)
    for visitor, path, fields in [
        (analyst, f"{MODEL}/breaches/acknowledge", about),
        (approver, f"{MODEL}/breaches/accept", about | {"until": SOON}),
        (analyst, f"{MODEL}/findings", about | finding),
        (analyst, "/changes/1/sponsor", {}),
        (approver, "/changes/1/approve", {"comment": MARKUP}),
    ]:
        response = visitor.send_form(path, **fields)
        assert response.status_code == 303, words(response)
    lender.run()
    lender.update(**SETTINGS, tier="2")
    analyst.send_form(f"{RUN}/2/prepare", opinion="conditions", comment=MARKUP)

    waiting, seen = ["http://testserver/?to=2024-06"], {}
    while waiting:
        url = waiting.pop()
        response = seen[url] = approver.get(url, follow_redirects=True)
        assert response.status_code == 200, url
        assert b"LOAN-" not in response.content, url
        if response.headers["content-type"].startswith("text/html"):
            page = Page(response.text)
            assert "x-evil" not in page.tags, url
            assert "style" not in page.tags | page.attributes, url  # the policy would drop it
            links = {urldefrag(urljoin(url, link)).url for link in page.links}
            links = {link for link in links if not link.startswith("data:")}
            assert all(link.startswith("http://testserver/") for link in links), url
            # Each PDF takes seconds to draw, and filters multiply the front page.
            links = {link for link in links if not re.search(r"/1/report.pdf|/\?", link)}
            waiting += sorted(links - {*seen, *waiting})
    pages = {url.removeprefix("http://testserver"): response for url, response in seen.items()}
    for path in (MODEL, f"{RUN}/2", f"{RUN}/compare", f"{MODEL}/terrain", "/findings/1", "/log"):
        assert MARKUP in words(pages[path]), path

    pdf = pypdf.PdfReader(io.BytesIO(pages[f"{RUN}/2/report.pdf"].content))
    assert "<x-evil" in pdf.pages[0].extract_text()
    workbook = openpyxl.load_workbook(io.BytesIO(pages[f"{RUN}/2/result.xlsx"].content))
    cells = [cell for sheet in workbook for row in sheet.rows for cell in row]
    assert {cell.data_type for cell in cells if cell.value == MARKUP} == {"s"}
    assert "f" not in {cell.data_type for cell in cells}
    result = pages[f"{RUN}/2/result.json"].json()
    (psi,) = (row[3] for row in workbook["Checks"].values if row[0] == "score_psi")
    assert psi == pytest.approx(result["stability"]["score"]["psi"])


def test_the_inventory_shows_gaps_and_follows_the_history(site, lender):
    approver = site.visitor("approver")

    def cells():
        return re.findall(r'title="(2024-0\d: [^"]*)"', approver.get("/?to=2024-06").text)

    assert cells()[1:] == ["2024-05: due, and not run", "2024-06: Red, run late"]
    assert "The monitoring of 1 model is behind" in approver.read("/")
    assert "No model matches" in approver.read("/?find=cards")
    assert "?to=2024-06&amp;page=1" in approver.get("/?to=2024-06&page=2").text
    lender.run("2024-05")
    assert "not run" not in cells()[1]

    key = breach_key(approver)
    approver.send_form(f"{MODEL}/breaches/accept", breach=key, until=SOON, comment="Planned.")
    assert "1 accepted" in approver.read("/")
    assert f"Accepted until {SOON}" in approver.read(f"{MODEL}/breaches")
    assert cells()[2] == "2024-06: Red, run late"


def test_a_finding_is_put_off_only_by_an_approver_and_closed_with_evidence(site):
    Lender(site.database, launch=False, **SETTINGS)
    analyst, finding = site.visitor("analyst"), {"owner": "Risk", "severity": "low"}
    analyst.send_form(f"{MODEL}/findings", title="Refit", due=SOON, **finding)
    later = finding | {"due": SOON + timedelta(9), "comment": "Waits for data."}
    assert "Only an approver" in words(analyst.send_form("/findings/1/change", **later))
    site.visitor("approver").send_form("/findings/1/change", **later)
    assert f"{later['due']} (at first {SOON})" in analyst.read("/findings/1")
    assert "Evidence is needed" in words(analyst.send_form("/findings/1/close", evidence=" "))
    analyst.send_form("/findings/1/close", evidence="Refitted.")
    assert "Refit 贷款 Closed" in analyst.read("/findings")


def test_a_refused_form_comes_back_filled_in(site, lender):
    analyst, approver = site.visitor("analyst"), site.visitor("approver")
    comment = f"{MARKUP}</textarea>\r\n\tA second line."
    about = {"breach": breach_key(analyst), "comment": comment}
    finding = {"title": MARKUP, "owner": "Risk", "severity": "high", "due": str(SOON)}
    signing = {"opinion": "rebuild", "comment": comment, "pdf_sha256": ""}
    for visitor, path, fields, wrong in [
        (approver, f"{MODEL}/breaches/accept", about | {"until": SOON}, {"until": "2020-01-01"}),
        (analyst, f"{MODEL}/findings", about | finding, {"due": "soon"}),
        (analyst, "/findings/1/close", {"evidence": comment}, {"evidence": "x" * 4001}),
        (analyst, f"{RUN}/1/prepare", signing, {"pdf_sha256": "0"}),
    ]:
        refused = visitor.send_form(path, **fields | wrong)
        assert refused.status_code == 400
        assert FilledForm(refused.text).fields.items() >= (fields | wrong).items()
        assert visitor.send_again(refused, **{n: fields[n] for n in wrong}).status_code == 303


def test_a_form_that_the_gate_stops_gives_its_text_back_but_no_way_to_send_it(site):
    close, written = "/findings/1/close", {"evidence": "An hour's writing."}
    idle = site.visitor("analyst", since=clock.now() - web_sessions.IDLE)
    for refused in (
        idle.send_form(close, **written),
        site.visitor("admin").post(close, data=written),
    ):
        assert refused.status_code == 403
        assert written["evidence"] in words(refused)
        assert close not in refused.text
    elsewhere = site.visitor("analyst")
    elsewhere.headers["sec-fetch-site"] = "cross-site"
    assert "writing" not in elsewhere.send_form(close, **written).text


def test_the_api_the_metrics_and_the_explorer_give_what_was_stored(site, lender):
    program, stored = site.program(Scope.api), lender.run()
    assert program.get(f"/api{RUN}").json() == stored
    (listed,) = program.get("/api/models").json()
    assert (listed["latest"]["status"], listed["missing_months"][0]) == ("red", "2024-05")
    history = program.get(f"/api{MODEL}/runs").json()
    assert [run["month"] for run in history] == ["2024-04", "2024-06"]
    assert len(program.get(f"/api{MODEL}/breaches").json()) == len(stored["breaches"])
    assert program.get(f"/api{RUN}/difference").json()["versions"] == [1, 1]
    (event,) = program.get("/api/events?words=RAN+2024-06&kind=runs").json()
    assert program.get("/api/events", params={"words": event["hash"]}).json() == [event]
    assert program.get("/api/events?words=%25").json() == []
    document = program.get("/api/openapi.json").json()
    assert {method for methods in document["paths"].values() for method in methods} == {"get"}
    assert "HTTPBearer" in document["components"]["securitySchemes"]

    lines = site.program(Scope.metrics).get("/metrics").text.splitlines()
    samples = dict(line.split() for line in lines if not line.startswith("#"))
    assert samples['monitor_status{model="贷款",status="red"}'] == "1"
    psi = float(samples['monitor_score_psi{model="贷款"}'])
    assert psi == pytest.approx(stored["stability"]["score"]["psi"])
    assert int(samples['monitor_months_missing{model="贷款"}']) == len(listed["missing_months"])

    surface = stored["terrains"][0]["cohorts"]
    page = site.visitor("auditor").get(f"{MODEL}/terrain?map=actual").text
    shown = re.findall(r" · Now: [^·]* · ([\d,]+) loans?, ([\d,]+) bad now", page)
    grids = zip(surface["now_loans"][::-1], surface["now_bads"][::-1], strict=True)
    assert shown == [(f"{n:,}", f"{b:,}") for row in grids for n, b in zip(*row, strict=True)]


def test_proof_names_an_altered_result(site):
    lender = Lender(site.database, name="贷款", terrain={"pairs": []})
    lender.load(books.loans(600))
    result = lender.run()
    auditor = site.visitor("auditor")
    assert "history is intact" in words(auditor.send_form("/proof", rows="on"))
    assert "does not hold" in words(auditor.send_form("/proof", head="0" * 63 + "1"))
    result["performance"]["auc"] = 0.99
    with site.database.session() as session:
        run = runs.get(session, lender.model, "2024-06")
        session.driver.execute("ALTER TABLE runs DISABLE TRIGGER ALL")
        change = "UPDATE runs SET result = %s WHERE id = %s"
        session.driver.execute(change, [json.dumps(result), run.id])
    assert re.search("does not pass.*2024-06", words(auditor.send_form("/proof")))
    assert "performance.auc 0.99" in words(auditor.send_form(f"{RUN}/1/replay"))


def test_bad_input_gets_a_page_and_stores_nothing(site, lender):
    visitor, huge = site.visitor("approver"), "9" * 30
    before = visitor.get("/api/events?limit=1").json()
    for status, paths in {
        404: ["/nothing", "/models/x", f"{RUN}/0", f"{RUN}/{huge}", f"{MODEL}/runs/June"],
        400: ["/?to=June", "/log?first=x", "/log?words=%00", f"/log?before={huge}", f"{RUN}/x"],
        200: [f"/log?last={date.max}", f"/findings?page={huge}", "/?to=1000-01", "/?to=2999-12"],
    }.items():
        assert {visitor.get(path).status_code for path in paths} == {status}
    accept = {"breach": breach_key(visitor), "until": SOON, "comment": "Planned."}
    for wrong in ({"breach": "[1"}, {"until": "2020-01-01"}, {"until": "x"}, {"comment": "\0"}):
        assert visitor.send_form(f"{MODEL}/breaches/accept", **accept | wrong).status_code == 400
    assert visitor.send_form(f"/changes/{huge}/approve").status_code == 400
    assert visitor.send_form("/proof", head="x" * 300_000).status_code == 413
    assert visitor.get("/api/events?limit=1").json() == before


def test_the_list_of_loads_says_what_a_purge_erased(site):
    lender = Lender(site.database, outcome=None, terrain={"pairs": []})
    lender.load(books.loans(200))
    lender.run()
    lender.call(purge.purge, "2024-07", "Retention", act=True)
    page = site.visitor("auditor").read("/models/loans/data")
    assert "Purge of 2024-06: 200 rows of loans and outcomes erased Retention" in page


def test_a_model_with_nothing_yet_has_every_page(site):
    Lender(site.database, launch=False, tier=1)
    visitor = site.visitor("analyst")
    assert "Never run" in visitor.read("/")
    for tab in ("", "runs", "data", "terrain", "breaches", "findings", "changes", "sign-offs"):
        assert "loans" in visitor.read(f"/models/loans/{tab}".rstrip("/"))


def test_the_inventory_is_worked_out_before_anyone_asks(site, monkeypatch):
    Lender(site.database, launch=False)
    worked_out, real = Queue(), standings._row
    monkeypatch.setattr(standings, "_row", lambda *given: worked_out.put(1) or real(*given))
    with site.visitor("auditor") as visitor:
        worked_out.get(timeout=standings._REFRESH_SECONDS - 1)
        assert "Never run" in visitor.read("/")
    assert worked_out.empty()
