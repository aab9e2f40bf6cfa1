"""`monitor demo --serve`, and an auditor with only a browser. The tests share one demo."""

import hashlib
import io
import os
import re
import shutil
import socket
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import pypdf
import pytest
from playwright.sync_api import expect, sync_playwright

from monitor import clock, months
from tests.postgres import unavailable
from tests.product import COMMAND

pytestmark = pytest.mark.xdist_group("demo")
OFFLINE = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
TITLE = "Personal loans scorecard"


@dataclass
class Demo:
    folder: Path
    printed: str
    url: str

    def link(self, role):
        return re.search(rf"{role} +(http\S+)", self.printed)[1]

    @property
    def months(self):
        return re.findall(r"^(\d{4}-\d\d) ", self.printed, re.MULTILINE)

    @property
    def march(self):
        return max(month for month in self.months if month.endswith("-03"))


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    place = tmp_path_factory.mktemp("demo")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    environment = {name: text for name, text in os.environ.items() if "MONITOR_" not in name}
    environment["MONITOR_HOME"] = str(place / "own")
    command, log = [*COMMAND, "demo", "--serve", "--port", str(port)], place / "log"
    with (
        log.open("w") as out,
        subprocess.Popen(command, cwd=place, env=environment, stdout=out, stderr=out) as process,
    ):
        try:
            while "Serving on" not in log.read_text():
                assert process.poll() is None, log.read_text()
                time.sleep(0.2)
            yield Demo(place / "monitor-demo", log.read_text(), f"http://127.0.0.1:{port}")
        finally:
            process.terminate()
    assert (process.returncode, "Traceback" in log.read_text()) == (0, False)


@pytest.fixture(scope="module")
def browsers(demo):
    """A page for each role, signed in by the link that was printed."""
    chromium = shutil.which("chromium") or unavailable("chromium is not on PATH")
    complaints, pages = [], {}
    expect.set_options(timeout=120_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        for role in ("auditor", "analyst", "approver"):
            # Those who sign do so with no JavaScript.
            page = pages[role] = browser.new_page(java_script_enabled=role == "auditor")
            page.set_default_timeout(120_000)
            page.on("console", lambda message: complaints.append(message.text))
            page.on("pageerror", lambda error: complaints.append(error.message))
            page.goto(demo.link(role))
            page.get_by_role("button", name=f"Sign in as demo-{role}").click()
        yield pages
        browser.close()
    assert complaints == []  # the content policy reports what it blocks here


def from_the_front(page, demo, *clicks):
    """Follow at most three links or buttons, by name."""
    assert len(clicks) <= 3
    page.goto(demo.url)
    main = page.locator("main, .tabs")
    for name in clicks:
        main.get_by_role("link", name=name).or_(main.get_by_role("button", name=name)).first.click()
    return page.locator("main")


def report_of(page):
    with page.expect_download() as download:
        page.get_by_role("link", name="PDF", exact=True).click()
    return download.value.path().read_bytes()


def text_of(pdf):
    return "".join(page.extract_text() for page in pypdf.PdfReader(io.BytesIO(pdf)).pages)


def test_the_demo_writes_a_report_and_can_be_played_again(demo):
    place = demo.folder.parent
    pdf = place / re.search(r"synthetic book: (\S+)", demo.printed)[1]
    written = pdf.read_bytes()
    assert "bureau_score is over" in text_of(written)
    assert len(demo.months) == 24
    assert demo.months[-1] >= months.shift(months.of(clock.now()), -2)
    assert not (place / "own").exists()

    again = subprocess.run([*COMMAND, "demo"], cwd=place, capture_output=True, text=True)
    assert again.returncode == 0, again.stderr
    assert again.stdout.partition("Its model file")[0] in demo.printed
    assert pdf.read_bytes() == written


def test_an_auditor_answers_the_eight_questions(demo, browsers):
    page, march = browsers["auditor"], f"{demo.march}:"

    # 1. Is every live model monitored, and did every run happen on time?
    expect(from_the_front(page, demo)).to_contain_text("Every due month has been run")
    runs = from_the_front(page, demo, "1 run late")
    expect(runs).to_contain_text("24 of 24 due months run, 1 late")
    expect(runs.get_by_role("row", name="3 days late")).to_contain_text(demo.months[-11])

    # 2. Was the data complete?
    latest = from_the_front(page, demo, TITLE, "Data").get_by_role("row").nth(1)
    expect(latest).to_contain_text(re.compile(rf"{demo.months[-1]}\s*([\d,]+)\s*\1\s*None\s*Green"))

    # 3. What did the committee see last March, and has it been restated since? Why?
    seen = from_the_front(page, demo, march, "Version 1")
    expect(seen).to_contain_text("This version has been restated")
    expect(seen).to_contain_text(f"late.csv) added loans of {demo.march}: 400")
    expect(seen).to_contain_text(re.compile(r"Delivered\s*committee@lender.example"))
    old_report = report_of(page)
    expect(seen).to_contain_text(hashlib.sha256(old_report).hexdigest())
    compared = from_the_front(page, demo, march, "Compare versions")
    loans = compared.get_by_role("row", name="Loans scored").get_by_role("cell")
    expect(loans).to_have_count(2)
    before, after = (int(text.replace(",", "")) for text in loans.all_inner_texts())
    assert after - before == 400

    # 4. Can that result be reproduced?
    replayed = from_the_front(page, demo, march, "Version 1", "Replay")
    expect(replayed).to_contain_text("The result is exactly the same")

    # 5. Were thresholds changed after a breach, by whom, and who approved?
    change = from_the_front(page, demo, TITLE, "Changes").get_by_role("article")
    for fact in ("feature_psi.amber: 0.1 → 0.15", "Made while in breach", "PSI of channel"):
        expect(change).to_contain_text(fact)
    expect(change).to_contain_text(re.compile(r"by demo-analyst\s*Approved by demo-approver"))

    # 6. Was each breach delivered, acknowledged and acted on?
    breaches = from_the_front(page, demo, "open breaches").get_by_role("article")
    for fact in ("Delivered", "Acknowledged as red by demo-analyst", "Accepted until", "Finding"):
        expect(breaches.filter(has_text="PSI of channel")).to_contain_text(fact)

    # 7. Was the review independent?
    signed = from_the_front(page, demo, TITLE, "Sign-offs").get_by_role("row", name="version 1")
    expect(signed).to_contain_text(re.compile("demo-analyst.*demo-approver", re.DOTALL))

    # 8. Could the history have been altered? March's report holds the head of its day.
    head = re.search(r"\d+:[0-9a-f]{64}", "".join(text_of(old_report).split()))[0][-64:]
    proof = from_the_front(page, demo, "Proof")
    proof.get_by_label("A head from an old report").fill(head)
    proof.get_by_role("button", name="Verify the history").click()
    expect(proof).to_contain_text("The history is intact")
    expect(proof).to_contain_text("nothing up to it has been rewritten")


def test_a_restated_month_is_signed_again_by_two_people(demo, browsers):
    def sign(role, step):
        from_the_front(browsers[role], demo, f"{demo.march}:")
        box = browsers[role].get_by_role("region", name="Sign-off")
        box.get_by_text(f"{step} the sign-off").click()
        box.get_by_label("Keep in use").check()
        box.get_by_label("Comment").fill(f"<b>Read</b> by the {role}.")
        box.get_by_role("button", name=f"Sign as demo-{role}").click()
        return box

    prepared = sign("analyst", "Prepare")
    expect(prepared).to_contain_text("An approver other than demo-analyst must now approve it")
    expect(prepared.locator("form")).to_have_count(0)
    approved = sign("approver", "Approve")
    expect(approved).to_contain_text("<b>Read</b> by the approver.")
    expect(approved).to_contain_text(hashlib.sha256(report_of(browsers["approver"])).hexdigest())
    front = from_the_front(browsers["auditor"], demo)
    expect(front.get_by_role("link", name="restated, signed off")).to_be_visible()


def test_it_works_by_keyboard_and_on_a_phone(demo, browsers):
    page = browsers["auditor"]
    page.set_viewport_size({"width": 360, "height": 740})
    model = f"{demo.url}/models/demo-loans"
    tabs = ("", "/runs", "/data", "/breaches", "/changes", f"/runs/{demo.months[-1]}", "/terrain")
    for url in (demo.url, f"{demo.url}/log", *(model + tab for tab in tabs)):
        page.goto(url)
        assert page.locator("html").evaluate("html => html.scrollWidth") == 360, url

    rows = page.get_by_role("table", name="Now", exact=True).get_by_role("rowheader")
    expect(rows.last).to_have_text("0")  # below the ranges, as in the report
    page.get_by_role("table", name="Now", exact=True).focus()
    for key in ("ArrowDown", "ArrowDown", "ArrowRight"):
        page.keyboard.press(key)
    cell = page.get_by_role("table", name="Now", exact=True).locator("tr").nth(2).locator("td")
    expect(page.locator(".readout")).to_have_text(cell.nth(1).get_attribute("title"))
    page.locator("[rel=prev]").press("Enter")
    expect(page.locator("main")).to_contain_text(f"the run for {demo.months[-2]}")
