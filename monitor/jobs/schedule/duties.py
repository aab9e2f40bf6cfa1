"""Does one model's due work, in steps that each commit with their own record."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime

from monitor.jobs import pulling
from monitor.jobs.notify import alerts, breaches, reports
from monitor.jobs.run import Ran, Runner
from monitor.jobs.schedule import failure, watch
from monitor.jobs.schedule.agenda import Agenda
from monitor.jobs.schedule.turn import ACTOR, turn
from monitor.store import attempts, baselines, models
from monitor.store.attempts import Job
from monitor.store.database import Database

log = logging.getLogger(__name__)


def attend(database: Database, name: str, now: datetime | None, patient: bool) -> bool:
    """False if anything failed. With `patient`, a job that failed lately is left for later."""
    with turn(database, name, wait=False) as ours:
        return _Duties(database, name, now, patient).do_all() if ours else True


class _Duties:
    def __init__(self, database: Database, name: str, now: datetime | None, patient: bool) -> None:
        self._database, self._name, self._now, self._patient = database, name, now, patient
        self._runner, self._sound = Runner(), True
        self._month: str | None = None  # the one in hand

    def do_all(self) -> bool:
        # A month must not pass as complete while some of its data may be waiting.
        complete = self._try("pull", self._pull)
        if complete and self._try("run", self._run):
            self._try("report", self._report)
        self._try("watch", self._watch)
        with self._agenda() as agenda:
            self._note_recovery(agenda, "tick")
        self._try("alert", self._alert)
        return self._sound

    @contextmanager
    def _agenda(self) -> Iterator[Agenda]:
        with self._database.session(ACTOR, self._now) as session:
            yield Agenda(session, models.get(session, self._name))

    def _say(self, done: str | None) -> None:
        if done:
            log.info("%s: %s", self._name, done)

    def _try(self, job: Job, work: Callable[[], bool | None]) -> bool:
        """`work` returns False when it has recorded for itself that it is not done."""
        with self._agenda() as agenda:
            if self._patient and agenda.is_paused(job):
                return False
        self._month = None
        try:
            if work() is False:
                return False
        except Exception as error:  # noqa: BLE001 (a bug must be recorded and told of too)
            self._sound = False
            failure.record(self._database, self._name, self._now, job, error, self._month)
            return False
        with self._agenda() as agenda:
            self._note_recovery(agenda, job)
        return True

    def _note_recovery(self, agenda: Agenda, job: Job) -> None:
        if job in agenda.failing:
            attempts.record(agenda.session, agenda.model, job, "done", "It no longer fails.")

    def _pull(self) -> bool:
        with self._agenda() as agenda:
            if not agenda.needs_pull:
                return True
            daily = agenda.is_first_pull_today or "pull" in agenda.failing
            spark = self._runner.spark(agenda.session, agenda.model)
        pulled = pulling.pull(
            self._database, self._name, now=self._now, actor=ACTOR, queries=daily, spark=spark
        )
        with self._agenda() as agenda:
            session, model = agenda.session, agenda.model
            held = bool(pulled.unsettled and not pulled.problems and agenda.to_run)
            if held:
                said = f"The file {pulled.unsettled[0]} is still being written."
                streak = agenda.failing.get("pull")
                if not streak or streak.last.summary != said or pulled.loaded:
                    attempts.record(session, model, "pull", "held", said)
            elif daily or pulled.loaded or pulled.problems:
                said = pulling.record(session, model, pulled)
            else:
                return True
        if pulled.problems:
            self._sound = False
            log.error("%s: %s For the cause: monitor status %s", self._name, said, self._name)
        else:
            self._say(said)
        return not (held or pulled.problems)

    def _run(self) -> None:
        """In order, since each month follows the breaches of the one before."""
        with self._agenda() as agenda:
            months, through = agenda.to_run, agenda.ledger.last
            is_late_data = bool(set(months) - set(agenda.unreported))
            if not months and agenda.has_untold:
                breaches.announce(agenda.session, agenda.model)
        for month in months:
            self._month, done = month, None
            with self._agenda() as agenda:
                session, model = agenda.session, models.hold(agenda.session, self._name)
                ran = self._run_month(agenda, month)
                checked = through if month == months[-1] else None
                if ran.added:
                    done = f"Ran {month}, version {ran.run.version}: {ran.run.status}."
                    attempts.record(
                        session, model, "run", "done", done, month=month, last_load=checked
                    )
                elif checked and is_late_data:
                    against = (
                        "Spark" if model.spec.source.on_spark else f"the loads up to {checked}"
                    )
                    said = f"Checked the reported months against {against}."
                    attempts.record(session, model, "run", "done", said, last_load=checked)
                if month == months[-1]:
                    breaches.announce(session, model)
            self._say(done)

    def _run_month(self, agenda: Agenda, month: str) -> Ran:
        """Late data must not also move a month onto a newer model file or baseline."""
        session, before = agenda.session, agenda.earlier_terms(month)
        spark = self._runner.spark(session, agenda.model)
        if before is None:
            return self._runner.run(session, self._name, month)
        model = models.get(session, self._name, before.record.model_version)
        if spark or before.record.spark:
            # The source follows today's model file, and an older one may no longer fit it.
            if not (spark and before.record.spark) or (
                model.spec.fingerprint != agenda.model.spec.fingerprint
            ):
                return Ran(before, added=False)
            model = agenda.model
        baseline = baselines.versions(session, model)[before.record.baseline_version - 1]
        # Early-warning inputs fill in for a year, and the next report shows them anyway.
        is_new = month in agenda.unreported
        return self._runner.run_under(session, model, baseline, month, for_early_inputs=is_new)

    def _report(self) -> None:
        with self._agenda() as agenda:
            months = agenda.to_report
        failures = []
        for month in months:
            try:
                with self._agenda() as agenda:
                    done = reports.send(agenda.session, self._name, month)
                self._say(done)
            except Exception as error:  # noqa: BLE001 (a month that fails holds back no other)
                self._month = self._month or month
                failures.append(error)
        if failures:
            raise failures[0]
        with self._agenda() as agenda:
            # A run that was made before its month ended, and has stood since, only now counts.
            if months and agenda.has_untold:
                breaches.announce(agenda.session, agenda.model)

    def _watch(self) -> None:
        with self._agenda() as agenda:
            months = agenda.to_watch
        for month in months:
            self._month = month
            with self._agenda() as agenda:
                done = watch.look(agenda.session, self._runner, self._name, month)
            self._say(done)

    def _alert(self) -> None:
        with self._agenda() as agenda:
            stuck = [agenda.failing[job] for job in ("pull", "run") if job in agenda.failing]
            # What the months before the stuck one showed should not wait for it.
            if any(alerts.is_lasting(agenda.session, s) for s in stuck) and agenda.has_untold:
                breaches.announce(agenda.session, agenda.model)
            for alert in agenda.alerts:
                alerts.send(agenda.session, agenda.model, alert)
