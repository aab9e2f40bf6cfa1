"""Two workers tick through six months while they, the database and the mail server fail.

The results and emails must equal those of a quiet run. Run `python -m benchmarks.faults`.
"""

import argparse
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from monitor import months
from monitor.errors import MonitorError
from monitor.jobs.schedule.agenda import Agenda
from monitor.store import embedded, models, outbox, runs
from monitor.store.database import Database, connect
from tests import books
from tests.service import COMMITTEE, Inbox, Service, at, insert

MONTHS = months.between("2024-01", "2024-06")
SHIFTS = {"2024-02": 0.45, "2024-03": 1.0}  # a breach opens, worsens, and later clears
LATE = {"2024-06": "2024-04"}  # with June's loans come more of April's, which change its light
MODELS = ("cards", "loans")
CRASHES = ("kill", "kill", "restart", "crash")  # of a worker, or of the database
MAIL_FAULTS = ("kill at send", "smtp down", "4xx data", "4xx rcpt")
CRASHES_A_MONTH, MAIL_FAULTS_A_MONTH = 12, 8
PATIENCE_SECONDS = 900  # for one month


class WatchedInbox(Inbox):
    def __init__(self) -> None:
        super().__init__()
        self.received: dict[tuple[str, str], list[float]] = defaultdict(list)
        self.before_reply: Callable[[], None] | None = None

    async def handle_DATA(self, server: Any, session: Any, envelope: Any) -> str:
        reply: str = await super().handle_DATA(server, session, envelope)
        if reply.startswith("250"):
            for recipient in envelope.rcpt_tos:
                self.received[self.messages[-1]["Message-ID"], recipient].append(time.monotonic())
            if act := self.before_reply:
                self.before_reply = None
                act()
        return reply


class Trial:
    def __init__(self, folder: Path, database: Database, seed: int, pause: float) -> None:
        self.folder, self.database, self.pause = folder, database, pause
        self.random, self.inbox = random.Random(seed), WatchedInbox()
        self.workers: list[subprocess.Popen[bytes] | None] = [None, None]
        self.faults: list[tuple[str, float]] = []
        self.environment = {
            key: value for key, value in os.environ.items() if not key.startswith("MONITOR_")
        } | {
            "MONITOR_HOME": str(folder),
            "MONITOR_SMTP_URL": f"smtp://127.0.0.1:{self.inbox.port}",
            "MONITOR_MAIL_FROM": "monitor@example.com",
            "WAREHOUSE": f"sqlite:///{folder}/warehouse.db",
        }
        for name in MODELS:
            query = f"select * from {name} where updated >= :since"
            source = {"url_env": "WAREHOUSE", "query": query, "updated_column": "updated"}
            Service(database, folder, name=name, source={"loans": source})

    def play(self, faulty: bool) -> None:
        self.inbox.start()
        try:
            for month in MONTHS:
                self._feed(month)
                self._work(f"{months.shift(month, 1)}-05T06:00", faulty)
                print(f"  {month}: {len(self.faults)} faults so far", file=sys.stderr)
        finally:
            self.inbox.stop()
            for worker in filter(None, self.workers):
                worker.kill()
                worker.wait()

    def _feed(self, month: str) -> None:
        for seed, name in enumerate(MODELS):
            new = [books.loans(600, month, seed=seed, shift=SHIFTS.get(month, 0))]
            if month in LATE:
                late = books.loans(600, LATE[month], seed=seed + 9, shift=2)
                new.append(late.assign(id="late-" + late["id"]))
            for loans in new:
                insert(self.folder / "warehouse.db", name, loans.assign(updated=f"{month}-28"))

    def _work(self, now: str, faulty: bool) -> None:
        """Crashes come while work is left. Each mail fault lasts until it has spoilt a delivery."""
        crashes = self.random.choices(CRASHES, k=CRASHES_A_MONTH * faulty)
        mail_faults = self.random.choices(MAIL_FAULTS, k=MAIL_FAULTS_A_MONTH * faulty)
        pauses = [self.random.expovariate(1 / self.pause) for _crash in crashes]
        started = last = time.monotonic()
        mail_fault, progress, deferrals = None, 0, 0
        while True:
            if time.monotonic() - started > PATIENCE_SECONDS:
                raise SystemExit(f"The work of {now} did not finish.")
            with suppress(MonitorError):  # the server is starting
                done, steps, deferred = self._state(now)
                if done:
                    break
                if mail_fault and self._has_struck(mail_fault, deferred > deferrals):
                    mail_fault = None
                if mail_faults and not mail_fault:
                    mail_fault, deferrals = self._spoil_mail(mail_faults.pop()), deferred
                # Every other crash waits for a step to be done, so that they reach the late steps.
                if len(crashes) % 2 and steps == progress and steps:
                    last = time.monotonic()
                elif crashes and time.monotonic() > last + pauses[-1]:
                    self._crash(crashes.pop())
                    last, progress = time.monotonic(), steps
                    pauses.pop()
            self._keep_working(now)
            time.sleep(0.25)
        self._mend_mail()
        for worker in filter(None, self.workers):
            worker.wait()

    def _keep_working(self, now: str) -> None:
        for place, worker in enumerate(self.workers):
            if worker is None or worker.poll() is not None:
                command = [sys.executable, "-m", "monitor", "tick", "--now", now]
                with (self.folder / "workers.log").open("ab") as log:
                    self.workers[place] = subprocess.Popen(
                        command, env=self.environment, stderr=log
                    )

    def _state(self, now: str) -> tuple[bool, int, int]:
        """Whether all is done; how many steps have been; how many deliveries were deferred."""
        with self.database.session(now=at(now)) as session:
            ((steps, deferred),) = session.driver.execute("""SELECT
                (SELECT count(*) FROM events WHERE table_name <> 'attempts'),
                (SELECT count(*) FROM deliveries WHERE outcome = 'deferred')
            """).fetchall()
            busy = any(Agenda(session, m).has_work(False) for m in models.every(session))
            return not busy and not outbox.undelivered(session), steps, deferred

    def _crash(self, fault: str) -> None:
        if fault == "kill":
            self._kill(fault, [self.random.choice(self.workers)])
            return
        self.faults.append((fault, time.monotonic()))
        pid = (self.folder / "postgres/data/postmaster.pid").read_text().split()[0]
        os.kill(int(pid), signal.SIGINT if fault == "restart" else signal.SIGKILL)
        time.sleep(0.2)
        with embedded.running(self.folder):
            pass

    def _spoil_mail(self, fault: str) -> str:
        if fault == "kill at send":
            self.inbox.before_reply = lambda: self._kill(fault, self.workers)
        elif fault == "smtp down":
            self.inbox.stop()
        else:
            self.inbox.replies = {"DATA" if fault == "4xx data" else COMMITTEE: "451 4.3.0 Later"}
        return fault

    def _has_struck(self, fault: str, deferred: bool) -> bool:
        if fault == "kill at send":
            return self.inbox.before_reply is None
        if deferred:
            self.faults.append((fault, time.monotonic()))
            self._mend_mail()
        return deferred

    def _mend_mail(self) -> None:
        self.inbox.replies, self.inbox.before_reply = {}, None
        if not self.inbox.is_up:
            self.inbox.start()

    def _kill(self, fault: str, workers: list[subprocess.Popen[bytes] | None]) -> None:
        alive = [worker for worker in workers if worker and worker.poll() is None]
        for worker in alive:
            with suppress(ProcessLookupError):
                worker.kill()
        if alive:
            self.faults.append((fault, time.monotonic()))

    def outcome(self) -> tuple[list[object], list[object]]:
        """The results and the emails, less how many loads and failures it took to make them."""
        results: list[object] = []
        emails: list[object] = []
        with self.database.session() as session:
            for model in models.every(session):
                for run in runs.every(session, model):
                    result = runs.result(session, run)
                    record, data = result.pop("record"), result.pop("data")
                    digests = record["loans_digest"], record["cohorts_digest"]
                    results.append((result, digests, data["used"]))
                mail = [each for each in outbox.every(session, model) if each.kind != "failing"]
                # In order, except that a restated report that fails lets the new month's pass it.
                mail.sort(key=lambda each: each.kind == "restated")
                emails += [(m.model, m.subject, m.breaches, m.recipients) for m in mail]
        return results, emails

    def check_deliveries(self) -> Counter[str]:
        with self.database.session() as session:
            mail = outbox.everything(session)
        owed = {(each.message_id, to) for each in mail for to in each.recipients}
        assert owed == self.inbox.received.keys(), "an email was lost, or had another Message-ID"
        counts = Counter(each.kind for each in mail)
        for each in mail:
            sent = [d.recipient for d in each.deliveries if d.outcome == "sent"]
            assert sorted(sent) == sorted(each.recipients), "a delivery was recorded twice"
            counts["deferrals"] += len(each.deliveries) - len(sent)
        crashes = [moment for fault, moment in self.faults if fault in (*CRASHES, "kill at send")]
        for moments in self.inbox.received.values():
            for unrecorded in moments[:-1]:
                assert any(abs(crash - unrecorded) < 3 for crash in crashes), "a needless repeat"
                counts["repeats"] += 1
        return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--pause", type=float, default=0.7, help="mean seconds before a crash")
    options = parser.parse_args()
    outcomes = []
    for faulty in (False, True):
        with tempfile.TemporaryDirectory() as name, connect(home=Path(name)) as database:
            started, trial = time.monotonic(), Trial(Path(name), database, **vars(options))
            trial.play(faulty)
            outcomes.append(trial.outcome())
            counts = trial.check_deliveries()
            tracebacks = Path(name, "workers.log").read_text().split("Traceback")[1:]
        print(f"{'Faulty' if faulty else 'Quiet'} run: {time.monotonic() - started:.0f} s")
        print(f"  faults: {len(trial.faults)} {dict(Counter(f for f, _at in trial.faults))}")
        print(f"  results: {len(outcomes[-1][0])}; mail: {dict(counts)}", flush=True)
        assert not tracebacks, "a worker showed a traceback:" + tracebacks[0][:6000]
        assert counts["report"] == len(MONTHS) * len(MODELS), "a month was missed or doubled"
    assert outcomes[0][0] == outcomes[1][0], "the results differ"
    quiet, faulted = outcomes[0][1], outcomes[1][1]
    assert quiet == faulted, f"the emails differ: {quiet} became {faulted}"
    assert len(trial.faults) >= 100, "too few faults struck: lower --pause"
    print("The same results and emails as the quiet run; none lost.")


if __name__ == "__main__":
    main()
