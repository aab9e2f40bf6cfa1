import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest

from monitor import InputError, months
from monitor.jobs import baseline, registry
from monitor.jobs.notify.breaches import announce
from monitor.jobs.proof.purge import purge
from monitor.jobs.proof.replay import replay
from monitor.jobs.run import Runner
from monitor.jobs.schedule import due, duties
from monitor.jobs.schedule.agenda import Agenda
from monitor.jobs.schedule.tick import Tick
from monitor.store import models
from monitor.store.ledger import Ledger
from tests import books
from tests.product import saved
from tests.service import COMMITTEE, OWNER, Service, at, text_of

pytest_plugins = ["tests.service"]
pytestmark = pytest.mark.usefixtures("cheap_reports")

AMBER, RED = 0.42, 1.0  # shifts of fico
STABILITY_ONLY = {"outcome": None, "features": {"numeric": ["fico"], "categorical": []}}


def stable(database, folder, **changes):
    """A model whose score never moves, so that only fico can be in breach."""
    return Service(database, folder, books.launch(3000).assign(pd=0.1), **STABILITY_ONLY | changes)


def loans(month, shift=0.0, count=1000, seed=1):
    table = books.loans(count, month, shift=shift, seed=seed).assign(pd=0.1)
    return table.assign(id=table["id"] + f"-{seed}")


def feed(service, first, shifts):
    for step, shift in enumerate(shifts):
        month = months.shift(first, step)
        service.on(f"{months.shift(month, 1)}-05T05:00").load(loans(month, shift))
        yield month


def news(service):
    return [(m.kind, m.month, [t.news for t in m.breaches]) for m in service.mail if m.breaches]


def run_by_hand(service, month):
    def job(session, name):
        Runner().run(session, name, month)
        announce(session, models.get(session, name))

    service.call(job)


def test_the_report_day_is_in_the_models_time_zone_and_fits_short_months():
    tokyo = books.model(timezone="Asia/Tokyo")
    assert due.last_due(tokyo, at("2024-07-04T14:59")) == "2024-05"
    assert due.last_due(tokyo, at("2024-07-04T15:00")) == "2024-06"
    assert due.due_day(books.model(schedule={"report_day": 31}), "2024-01") == date(2024, 2, 29)


def test_a_breach_is_told_when_it_opens_worsens_and_clears(database, tmp_path, inbox):
    service = stable(database, tmp_path)
    for _month in feed(service, "2024-01", [AMBER, 0, AMBER, RED, AMBER, 0, 0]):
        service.tick()
    assert news(service) == [
        ("breach", "2024-01", ["opened"]),
        ("breach", "2024-04", ["worsened"]),
        ("breach", "2024-07", ["cleared"]),
    ]
    assert (len(inbox.to(OWNER)), len(inbox.to(COMMITTEE))) == (3, 7)
    text = text_of(inbox.to(OWNER)[0])
    for part in (
        "PSI of fico",
        "amber line of 0.1",
        "over the line",
        "1,000 loans scored in 2024-01",
    ):
        assert part in text
    number = int(text.split("reached entry ")[1].split(",")[0])
    assert service.sql(f"select hash from events where number = {number}")[0][0] in text


def test_a_catch_up_reports_every_month_and_tells_of_breaches_once(database, tmp_path):
    service = stable(database, tmp_path)
    list(feed(service, "2024-01", [RED, 0, 0]))
    assert [month.days_late for month in service.on("2024-05-07").standing.outstanding] == [
        92,
        63,
        32,
        2,
    ]
    service.tick()
    assert service.kinds == ["breach", *["report"] * 4]
    told = {(told.name, told.news) for told in service.mail[0].breaches}
    assert told == {("volume", "opened"), ("feature_psi", "passed")}
    assert not service.standing.outstanding
    before = service.count("events")
    assert not service.tick("2024-05-08").worked
    assert service.count("events") == before


def test_months_loaded_and_run_twice_and_then_ticked_are_told_once(database, tmp_path, cli, inbox):
    service = stable(database, tmp_path)
    for month, shift in (("2024-05", AMBER), ("2024-06", RED)):
        saved(loans(month, shift), f"{month}.csv")
    for chosen in (["--all"], ["--month", "2024-06"]):
        cli("load", "loans", "2024-05.csv", "2024-06.csv")
        said = cli("run", "loans", *chosen).err
        assert inbox.subjects(OWNER) == ["Red breach on loans, 2024-06: PSI of fico"]
    assert "inputs are unchanged" in said
    service.tick("2024-07-05")
    assert service.versions == [("2024-05", 1), ("2024-06", 1)]
    assert service.kinds == ["breach", "report", "report"]

    service.call(purge, "2024-06", "Retention", act=True)
    said = cli("run", "loans", "--month", "2024-05").err
    assert "purged" in said and "unchanged" not in said


def test_a_run_of_half_a_month_alerts_nobody_and_is_not_what_is_reported(database, tmp_path):
    service = stable(database, tmp_path, schedule={"early_warning": False}).on("2024-06-16")
    service.load(loans("2024-06", RED, 100))
    run_by_hand(service, "2024-06")
    assert not service.mail
    service.on("2024-07-01").load(loans("2024-06", count=3000, seed=2))
    service.tick("2024-07-02")
    service.tick("2024-07-05")
    assert service.kinds == ["report"]
    assert service.result("2024-06")["stability"]["loans"] == 3100


@pytest.mark.parametrize(("rest", "then"), [(RED, []), (0, [("breach", "2024-06", ["withdrawn"])])])
def test_an_early_warning_is_not_repeated_but_may_be_withdrawn(database, tmp_path, rest, then):
    service = stable(database, tmp_path).on("2024-06-16")
    service.load(loans("2024-06", RED, 300))
    service.tick()
    assert not service.tick("2024-06-17").worked
    service.on("2024-06-30").load(loans("2024-06", rest, 4000, seed=2))
    service.tick()
    assert not service.versions
    service.tick("2024-07-05")
    assert news(service) == [("early", "2024-06", ["opened"]), *then]


def test_late_data_restates_under_the_old_terms_and_tells_only_of_a_changed_light(
    database, tmp_path, inbox
):
    service = stable(database, tmp_path)
    for _month in feed(service, "2024-01", [0, 0]):
        service.tick()
    service.call(baseline.set_from_file, loans("2020-01", RED).drop(columns="date"), reason="new")
    service.load(loans("2024-01", count=10, seed=2))
    service.tick("2024-03-06")
    assert service.versions == [("2024-01", 1), ("2024-01", 2), ("2024-02", 1)]
    assert service.result("2024-01")["record"]["baseline_version"] == 1
    assert service.kinds == ["report", "report"]

    late = service.load(loans("2024-01", 2, seed=3))
    service.tick("2024-03-07")
    (restated,) = inbox.to(OWNER)
    assert restated.recipients == [COMMITTEE, OWNER]
    assert next(restated.iter_attachments()).get_filename() == "loans-2024-01-v3.pdf"
    assert "added loans of 2024-01: 1,000" in text_of(restated)

    service.void(late.number)
    service.tick("2024-03-08")
    assert inbox.subjects(OWNER)[1:] == ["Restated report on loans, 2024-01: Green"]
    assert not service.tick().worked


def test_inputs_of_early_warnings_alone_restate_nothing(database, tmp_path):
    outcome = {"window_months": 3, "bad_date": "went_bad"}
    launch = books.launch(500).assign(went_bad=None)
    service = Service(database, tmp_path, launch, outcome=outcome).on("2024-04-05")
    book = books.book(["2024-02", "2024-03"], 200).assign(bad=0, went_bad=None)
    service.load(book.drop(columns=["bad", "went_bad"]))
    service.tick()
    service.load(book[:200], outcomes=True, as_of=date(2024, 4, 5))
    service.tick("2024-04-06")
    service.load(book[:1].assign(id="late", date="2024-03-01"), as_of=date(2024, 4, 5))
    service.void(service.call(lambda s, name: Ledger.read(s, models.get(s, name)).last))
    assert service.tick().worked
    assert service.versions == [("2024-02", 1), ("2024-03", 1)]
    assert service.call(replay, "2024-03").outcome == "same"
    assert service.run("2024-03")["version"] == 2


def test_a_restated_latest_month_reaches_each_reader_once(database, tmp_path, inbox):
    service = stable(database, tmp_path)
    list(feed(service, "2024-01", [0]))
    service.tick()
    service.load(loans("2024-01", 2, seed=3))
    service.tick()
    assert inbox.subjects(OWNER) == ["Red breach on loans, 2024-01: PSI of fico"]
    assert len(inbox.to(COMMITTEE)) == 2


def test_a_breach_that_nobody_heard_is_told_once_someone_is_listed(database, tmp_path, inbox):
    service = stable(database, tmp_path, notify={})
    list(feed(service, "2024-01", [RED]))
    service.tick()
    assert not service.tick().worked
    service.update(notify={"alerts": [OWNER]}, terrain={"pairs": []}, **STABILITY_ONLY)
    service.tick()
    assert inbox.subjects(OWNER) == ["Red breach on loans, 2024-01: PSI of fico"]


def test_no_month_is_due_after_retirement(database, tmp_path):
    service = stable(database, tmp_path)
    list(feed(service, "2024-01", [0]))
    service.call(registry.retire, "replaced", "2024-01")
    service.tick("2025-01-05")
    assert service.kinds == ["report"]


def test_a_daily_feed_that_stops_is_told_once(database, tmp_path):
    service = stable(database, tmp_path)
    for day in range(15, 23):
        service.on(f"2024-01-{day}").load(loans("2024-01", count=5, seed=day))
    service.tick("2024-01-27")
    assert not service.mail
    service.tick("2024-01-28")
    service.tick("2024-01-29")
    assert [mail.subject for mail in service.mail] == ["No data for loans since 2024-01-22"]


def test_a_report_that_fails_delays_no_breach_and_is_retried(database, tmp_path, monkeypatch):
    service = stable(database, tmp_path)
    list(feed(service, "2024-01", [RED]))
    with monkeypatch.context() as broken:
        broken.setattr("monitor.report.pdf.render", lambda evaluation: 1 / 0)
        tried = [bool(service.tick(f"2024-02-05T06:0{m}", patient=True).worked) for m in range(5)]
        assert tried == [True, True, False, True, False]
        assert service.kinds == ["breach", "failing"]
        service.tick("2024-02-11")
        service.tick("2024-02-13")
        assert service.kinds == ["breach", "failing", "failing"]
    service.tick()
    assert service.kinds[3:] == ["report"]
    assert not service.standing.failing


@pytest.mark.parametrize("kind", [InputError, ValueError])
def test_a_month_that_fails_quotes_no_loan_and_lets_later_reports_pass(
    database, tmp_path, monkeypatch, caplog, kind
):
    service, cell = stable(database, tmp_path), "Jane Doe"
    list(feed(service, "2024-01", [0, 0]))

    def render(evaluation):
        if evaluation.month == "2024-01":
            raise kind(f"{cell} is not a number.")
        return b"%PDF"

    monkeypatch.setattr("monitor.report.pdf.render", render)
    assert service.tick().failed and service.tick("2024-03-06").failed
    assert [(m.kind, m.month) for m in service.mail] == [("report", "2024-02"), ("failing", None)]
    shared = "mail", "events", "(select summary from attempts) a"
    assert cell not in str([service.sql(f"select * from {t}") for t in shared]) + caplog.text
    assert cell in service.standing.failing[0].last.detail


def test_a_bug_in_reading_what_is_due_is_recorded_and_told(database, tmp_path, inbox, monkeypatch):
    service = stable(database, tmp_path)
    list(feed(service, "2024-01", [0]))
    with monkeypatch.context() as broken:
        broken.setattr(Agenda, "has_work", lambda agenda, patient: {}["Jane Doe"])
        assert [service.tick().failed for _attempt in range(3)] == [["loans"]] * 3
    (streak,) = service.standing.failing
    assert (streak.count, streak.last.summary) == (3, "The job tick raised an unexpected KeyError.")
    assert inbox.subjects(OWNER) == ["Monitoring of loans is failing"]
    assert "Jane Doe" not in text_of(inbox.messages[0])
    service.tick()
    assert (service.kinds, service.standing.failing) == (["failing", "report"], [])


def test_a_tick_with_no_work_still_says_that_mail_waits(database, tmp_path, cli):
    service = stable(database, tmp_path)
    list(feed(service, "2024-01", [0]))
    service.tick()
    said = cli("tick", "--now", "2024-02-06").err
    assert "Nothing is due" in said and "Not yet sent: 1 email. No SMTP server" in said


def test_a_run_by_hand_warns_while_a_pull_fails(database, tmp_path, cli):
    service = stable(database, tmp_path, source={"loans": {"files": "drop/*.csv"}})
    service.drop("drop/good.csv", loans("2024-01"), "2024-02-01")
    bad = service.drop("drop/bad.csv", "id,date\n1,2024-01-01\n", "2024-02-01")
    cli("pull", "loans", status=2)
    assert "Data may be missing" in cli("run", "loans").err
    bad.unlink()
    cli("pull", "loans")
    assert "Data may be missing" not in cli("run", "loans").err


def test_sending_an_empty_outbox_says_so(cli):
    assert "No mail waits" in cli("notify", "send").err


def test_many_ticks_at_once_do_each_job_once(database, tmp_path, inbox):
    service = stable(database, tmp_path)
    list(feed(service, "2024-01", [0, RED]))
    with ThreadPoolExecutor(3) as pool:
        assert not any(tick.failed for tick in pool.map(lambda _: service.tick(), range(3)))
    assert service.versions == [("2024-01", 1), ("2024-02", 1)]
    assert len(inbox.messages) == 3


def test_models_that_hang_hold_up_no_other(database, tmp_path, inbox, monkeypatch):
    monkeypatch.setattr("monitor.jobs.schedule.tick.SLOW_SECONDS", 0.1)
    for name in "abc":
        list(feed(stable(database, tmp_path, name=name), "2024-01", [0]))
    gave_up = threading.Event()

    def attend(database, name, now, patient):
        deadline = time.monotonic() + 120
        while name != "c" and not inbox.messages:
            time.sleep(0.05)
            if time.monotonic() > deadline:
                gave_up.set()
                break
        return duties.attend(database, name, now, patient)

    Tick(database, 5, at("2024-02-05"), attend=attend).run()
    assert not gave_up.is_set()
    assert inbox.subjects(COMMITTEE)[0] == "Monthly report on c, 2024-01: Green"


def test_a_worker_that_hangs_is_ended_and_recorded(database, tmp_path):
    service = stable(database, tmp_path)
    list(feed(service, "2024-01", [0]))
    with database.session() as session:
        models.hold(session, service.name)
        assert Tick(database, 0.01, service.now).run().failed == ["loans"]
    (streak,) = service.standing.failing
    assert streak.last.summary == "Its work was ended after 0.01 minutes."
    service.tick()
    assert (service.kinds, service.standing.failing) == (["report"], [])
