import hashlib
import io
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest
from pypdf import PdfReader

from monitor import InputError
from monitor.jobs import access, baseline, registry
from monitor.jobs.governance import breaches, changes, findings, sign_off
from monitor.jobs.governance.rules import NotAllowedError
from monitor.jobs.run import Runner
from monitor.report.pdf import render
from monitor.store import runs
from tests import books
from tests.people import LATER, LOOSE, SCORE, act, hire, pass_pending
from tests.product import Lender, saved
from tests.service import cheap_reports  # noqa: F401

pytestmark = pytest.mark.usefixtures("cheap_reports")

JUNE = books.MONTH


@pytest.fixture
def lender(database):
    """Its score is red in June."""
    lender = Lender(database, outcome=None, terrain={"pairs": []})
    lender.load(books.book([JUNE, "2024-07", "2024-08"], 400, shift=1))
    lender.run()
    hire(database)
    return lender


def told(lender, month, on=None):
    run = act(lender, "ana", Runner().run, "loans", month, on=on).run
    return run.record.governance


def test_a_sign_off_takes_two_people_and_holds_for_one_version(lender):
    def sign(user, job, version=None, opinion="conditions", comment="Watch it", pdf=None):
        return act(lender, user, job, "loans", JUNE, version, opinion, comment, pdf)

    for user in ("dan", "nobody", "BEN"):
        with pytest.raises(NotAllowedError):
            sign(user, sign_off.prepare)
    with pytest.raises(InputError, match="Nobody has prepared"):
        sign("ben", sign_off.approve)
    for wrong, cause in (
        ({"opinion": "fine"}, "one of"),
        ({"comment": " "}, "is needed"),
        ({"comment": "a\0"}, "not text"),
        ({"comment": "a" * 4001}, "the most"),
        ({"pdf": "0" * 64}, "not the stored report"),
    ):
        with pytest.raises(InputError, match=cause):
            sign("ben", sign_off.prepare, **wrong)
    assert sign("ben", sign_off.prepare).state == "prepared"
    for user in ("ben", "ana", "eve"):
        with pytest.raises(NotAllowedError):
            sign(user, sign_off.approve)
    signed, ((pdf,),) = sign("cat", sign_off.approve), lender.sql("SELECT pdf FROM reports")
    assert (
        signed.prepared.pdf_sha256 == signed.approved.pdf_sha256 == hashlib.sha256(pdf).hexdigest()
    )

    lender.load(books.loans(400))
    lender.run()
    with pytest.raises(InputError, match="restated"):
        sign("ana", sign_off.prepare, version=1)
    assert sign("ana", sign_off.prepare).state == "prepared"


def test_an_accepted_breach_stays_red_until_the_acceptance_runs_out(lender):
    until = date(2024, 8, 31)
    with pytest.raises(NotAllowedError):
        act(lender, "ana", breaches.accept, "loans", SCORE, LATER, "Planned")
    with pytest.raises(InputError, match="has passed"):
        act(lender, "ben", breaches.accept, "loans", SCORE, until, "Planned")
    assert act(lender, "ana", breaches.acknowledge, "loans", SCORE, None).acknowledgement
    act(lender, "ben", breaches.accept, "loans", SCORE, until, "Planned", on="2024-07-10")
    assert lender.run()["version"] == 1
    (accepted,) = told(lender, "2024-07", on="2024-08-31").accepted
    assert (accepted.name, accepted.accepted_by, accepted.until) == ("score_psi", "ben", until)
    assert books.check(lender.run("2024-07"), "score_psi")["status"] == "red"
    assert told(lender, "2024-08", on="2024-09-01").accepted == []


def test_accepting_amber_does_not_accept_red(database):
    lender = Lender(database, outcome=None, thresholds={"score_psi": {"red": 1.5}})
    hire(database)
    lender.load(books.loans(400, shift=1))
    lender.load(books.loans(400, "2024-07", shift=2.5))
    lender.run()
    assert act(lender, "ben", breaches.accept, "loans", SCORE, LATER, "Planned").level == "amber"
    assert told(lender, "2024-07").accepted == []
    episode = act(lender, "dan", breaches.find, lender.model, *SCORE)
    assert (episode.level, episode.acknowledgement) == ("red", None)


def test_a_hyphen_finds_a_subject_that_has_a_dash(database):
    named = {"fico": "1–6", "dti": "7-11"}
    features = {"numeric": [*named.values()]}
    lender = Lender(database, books.launch().rename(columns=named), features=features, outcome=None)
    lender.load(books.loans(400, shift=1).assign(dti=99).rename(columns=named))
    lender.run()
    with database.session() as session:
        for typed, subject in (("1-6", "1–6"), ("7-11", "7-11")):
            assert breaches.find(session, lender.model, "feature_psi", typed).key.subject == subject


def test_a_breach_that_was_restated_away_is_still_listed(lender):
    lender.load(books.loans(400))
    lender.run()
    assert act(lender, "dan", breaches.find, lender.model, *SCORE).state == "restated"
    with pytest.raises(InputError, match="no longer open"):
        act(lender, "ben", breaches.accept, "loans", SCORE, LATER, "Planned")


def test_a_finding_keeps_its_first_date_and_is_reported_until_closed(lender):
    first, second, day = date(2024, 7, 20), date(2024, 7, 31), "2024-07-10"
    act(
        lender, "ana", findings.add, "loans", "Rebuild", "Team", "high", first, breach=SCORE, on=day
    )
    for easing in ({"due": second}, {"severity": "low"}):
        with pytest.raises(NotAllowedError):
            act(lender, "ana", findings.change, 1, "Holidays", on=day, **easing)
    act(lender, "ben", findings.change, 1, "Holidays", due=second, on=day)
    (shown,) = told(lender, "2024-07", on="2024-08-05").findings
    assert (shown.original_due, shown.due, shown.overdue) == (first, second, True)
    with pytest.raises(InputError, match="Evidence"):
        act(lender, "ana", findings.close, 1, "")
    assert act(lender, "ana", findings.close, 1, "Card 2 is live").breach == SCORE
    assert told(lender, "2024-08").findings == []
    assert lender.run("2024-07")["record"]["governance"]["findings"][0]["overdue"]


def test_no_one_person_can_propose_and_approve(lender):
    lender.update(outcome=None, thresholds=LOOSE)
    with pytest.raises(NotAllowedError, match="sponsor"):
        act(lender, "ben", changes.approve, 1)
    act(lender, "ben", changes.sponsor, 1)
    for user in ("ben", "ana", "eve"):
        with pytest.raises(NotAllowedError):
            act(lender, user, changes.approve, 1)
    assert (lender.model.version, lender.run()["version"]) == (1, 1)

    def approve(_):
        try:
            return act(lender, "cat", changes.approve, 1).state
        except InputError:
            return "late"

    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(approve, range(2))) == ["approved", "late"]
    assert lender.model.version == 2


def test_only_the_proposal_that_was_read_can_be_approved(lender):
    for title in ("A", "A", "B"):
        lender.update(title=title)
    with pytest.raises(InputError, match="superseded"):
        act(lender, "ben", changes.approve, 1)
    act(lender, "ben", changes.reject, 2, "No")
    assert [each.state for each in act(lender, "dan", changes.every)] == ["superseded", "rejected"]
    assert lender.model.version == 1


def test_a_change_is_disclosed_once_with_the_lights_before_and_after(lender):
    lender.update(outcome=None, terrain={"pairs": []}, thresholds=LOOSE)
    pass_pending(lender)
    # Restating June first must not keep the change out of July's report.
    for found in (told(lender, JUNE), told(lender, "2024-07")):
        (change,) = found.changes
        assert (change.proposed_by, change.approved_by) == ("ana", "ben")
        assert "thresholds.score_psi.red: 0.25 → 9.0" in change.settings
        (moved,) = found.before_changes.moved
        assert (moved.name, moved.before, moved.after) == ("score_psi", "red", "green")
    assert told(lender, "2024-08").changes == []


def test_the_original_launch_stays_in_every_report_after_a_new_baseline(lender):
    launch_psi = lender.run("2024-07")["stability"]["score"]["psi"]
    lender.call(baseline.set_from_months, JUNE, JUNE, reason="New policy")
    assert lender.run("2024-07")["version"] == 1
    pass_pending(lender)
    assert told(lender, "2024-07").original_launch.point.score_psi == launch_psi
    told(lender, "2024-08")
    lender.load(books.loans(400, "2024-09", shift=1))
    later = told(lender, "2024-09")
    assert (later.changes, later.original_launch.point.status) == ([], "red")
    assert books.check(lender.run("2024-09"), "score_psi")["status"] != "red"


def test_a_later_baseline_does_not_become_the_original_when_it_is_completed(database):
    lender = Lender(database, launch=False, terrain={"pairs": []})
    loans = books.book(["2024-04", "2024-05", JUNE], 1000)
    lender.load(loans.drop(columns="bad"))
    lender.call(baseline.set_from_months, "2024-04", "2024-04")
    lender.call(baseline.set_from_months, "2024-05", "2024-05", reason="Newer")
    lender.load(loans[["id", "bad"]], outcomes=True)
    record = lender.run()["record"]
    assert record["baseline_version"] == 3
    assert record["governance"]["original_launch"]["baseline_version"] == 1


def test_a_change_with_no_approver_is_disclosed_as_such(database):
    lender = Lender(database, outcome=None)
    lender.load(books.loans(300))
    with database.session("shell") as session:
        assert registry.update(session, books.model(outcome=None, title="B"), "Renamed")[1]
    (change,) = lender.run()["record"]["governance"]["changes"]
    assert (change["proposed_by"], change["approved_by"]) == ("shell", None)


def test_the_pdf_shows_decisions_as_text_and_a_head_that_verifies(lender, cli):
    markup = "<b>{{7*7}}</b>"
    act(lender, "ben", breaches.accept, "loans", SCORE, LATER, f"Why {markup}")
    due, day = date(2024, 7, 20), "2024-07-10"
    act(lender, "ana", findings.add, "loans", f"Fix {markup}", "Team", "high", due, on=day)
    lender.call(baseline.set_from_file, books.launch(seed=1), reason=f"New {markup}")
    pass_pending(lender)
    run = act(lender, "ana", Runner().run, "loans", "2024-07").run
    pdf = render(act(lender, "dan", runs.evaluation, run))
    text = " ".join(page.extract_text() for page in PdfReader(io.BytesIO(pdf)).pages)
    for shown in (f"Why {markup}", f"Fix {markup}", f"New {markup}", "Overdue", "original launch"):
        assert shown in text
    assert run.record.chain_head in text
    cli("verify", "--head", run.record.chain_head)


def test_commands_ask_who_is_acting(lender, cli, monkeypatch):
    password = "a long password"
    for user in ("ana", "ben"):
        act(lender, "eve", access.set_password, user, password)

    def as_user(user, line, *more, status=0, typed=password):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed + "\n"))
        return cli(*line.split(), *more, "--user", user, status=status)

    signing = "loans --month 2024-06 --opinion keep --comment Fine"
    assert "password" in as_user("ana", f"sign-off prepare {signing}", status=2, typed="no").err
    as_user("ana", f"sign-off prepare {signing}")
    cli("report", "loans", "-o", "read.pdf")
    as_user("ben", f"sign-off approve {signing} --pdf read.pdf")
    assert cli("sign-off", "list", "loans", "--json").json[0]["approved"]["created_by"] == "ben"
    as_user("ana", "breach acknowledge loans feature_psi --subject fico")
    as_user("ben", "breach accept loans score_psi --until 2999-01-01 --comment Planned")
    as_user("ana", "finding add loans Fix --owner T --severity low --due 2999-01-01")
    as_user("ana", "finding close 1 --evidence Done")

    spec = books.model_file(".", outcome=None, thresholds=LOOSE)
    assert "change sponsor 1" in cli("model", "update", spec, "--reason", "Noise").err
    launch = saved(books.launch(500), "launch.csv")
    assert "pending" in as_user("ana", "baseline set loans", launch, "--reason", "New").err
    as_user("ben", "change approve 1", status=2)
    as_user("ben", "change approve 2")
    assert [each["state"] for each in cli("change", "list", "--json").json] == [
        "pending",
        "approved",
    ]
    shown = {"sign-off": "ben: keep", "breach": "accepted", "finding": "closed", "change": "9.0"}
    for group, word in shown.items():
        assert word in cli(group, "list", "loans").out
