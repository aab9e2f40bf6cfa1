"""All that a model is owed at one moment. It is cheap to read, since each tick does."""

from dataclasses import dataclass, replace
from functools import cached_property

from monitor import clock, months
from monitor.jobs import pulling
from monitor.jobs.notify import alerts, breaches, reports
from monitor.jobs.schedule import due
from monitor.store import attempts, models, outbox, runs
from monitor.store.attempts import Job, Streak
from monitor.store.database import Session
from monitor.store.ledger import Ledger
from monitor.store.models import Model
from monitor.store.outbox import Mail
from monitor.store.runs import Run


@dataclass
class Agenda:
    """Each part is read when first needed, so use it only while its session is open."""

    session: Session
    model: Model

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger.read(self.session, self.model)

    @cached_property
    def mail(self) -> list[Mail]:
        return outbox.every(self.session, self.model)

    @cached_property
    def runs(self) -> list[Run]:
        return runs.every(self.session, self.model)

    @cached_property
    def failing(self) -> dict[Job, Streak]:
        return attempts.failing(self.session, self.model)

    @cached_property
    def _newest(self) -> dict[str, Run]:
        return {run.month: run for run in self.runs}

    @cached_property
    def _reported(self) -> dict[str, Run]:
        return reports.last_sent(self.runs, self.mail)

    @cached_property
    def unreported(self) -> list[str]:
        due_months = due.due_months(self.session, self.model, self.ledger)
        beyond_reach = self.ledger.purged - self._newest.keys()
        return [m for m in due_months if m not in self._reported and m not in beyond_reach]

    @cached_property
    def is_over(self) -> bool:
        """Retired, with its last month reported. Its sources may be gone by now."""
        last = self.model.last_month
        past = last is not None and last <= due.last_due(self.model.spec, self.session.now)
        return past and not self.unreported

    def is_paused(self, job: Job) -> bool:
        streak = self.failing.get(job)
        if streak is None or streak.last.outcome == "held":
            return False
        return not due.may_retry(streak.count, streak.last.created_at, self.session.now)

    @property
    def is_first_pull_today(self) -> bool:
        spec, last = self.model.spec, attempts.last_done(self.session, self.model, "pull")
        today = clock.today(spec, self.session.now)
        return last is None or clock.today(spec, last.created_at) != today

    @property
    def needs_pull(self) -> bool:
        if not pulling.has_sources(self.model) or self.is_over:
            return False
        if self.is_first_pull_today or "pull" in self.failing:
            return True
        return bool(pulling.unread_files(self.session, self.model))

    @cached_property
    def to_run(self) -> list[str]:
        """Months that are due, and reported ones that later loads may have changed."""
        checked = attempts.checked_through(self.session, self.model)
        found = list(self.unreported)
        if self.model.spec.source.on_spark:
            return sorted(found + self._to_check_in_spark)
        later = replace(self.ledger, loads=self.ledger.loads[checked:])
        for month in self._reported if later.loads else ():
            record = self._newest[month].record_json
            used = [month, *self._model_files[record["model_version"] - 1].spec.cohorts(month)]
            if not record.get("spark") and later.changes(used, record["last_load"]):
                found.append(month)
        return sorted(found)

    @property
    def _to_check_in_spark(self) -> list[str]:
        """No load tells of a change there, so after each pull the digests are compared again."""
        pull = attempts.last_done(self.session, self.model, "pull")
        done = attempts.recent(self.session, self.model, job="run")
        checked = next((attempt.id for attempt in done if attempt.last_load), 0)
        return list(self._reported) if pull and pull.id > checked else []

    @cached_property
    def _model_files(self) -> list[Model]:
        return models.versions(self.session, self.model.name)

    def earlier_terms(self, month: str) -> Run | None:
        """The run whose model file and baseline this month keeps, unless it is new."""
        run = self._newest.get(month)
        fresh = run is None or (
            month not in self._reported and due.is_partial(self.model.spec, run)
        )
        return None if fresh else run

    @property
    def to_report(self) -> list[str]:
        known = sorted({*self._reported, *self.unreported} & self._newest.keys())
        return [m for m in known if reports.is_owed(self._newest[m], self._reported.get(m))]

    @property
    def has_untold(self) -> bool:
        return breaches.untold(self.session, self.model, self.runs, self.mail) is not None

    @property
    def to_watch(self) -> list[str]:
        """Months that are not yet due, and have had new loans since they were last looked at."""
        spec, now = self.model.spec, self.session.now
        first, last = months.shift(due.last_due(spec, now), 1), months.of(clock.today(spec, now))
        last = min(last, self.model.last_month or last)
        found = []
        for month in months.between(first, last) if spec.schedule.early_warning else ():
            looks = attempts.recent(self.session, self.model, job="watch", month=month)
            seen = max((look.last_load or 0 for look in looks), default=0)
            run = self._newest.get(month)
            judged = run is not None and not due.is_partial(spec, run)
            if not judged and max(self.ledger.holding("loans", [month]), default=0) > seen:
                found.append(month)
        return found

    @property
    def alerts(self) -> list[alerts.Alert]:
        return alerts.owed(self.session, self.model, self.ledger, self.failing.values(), self.mail)

    def has_work(self, patient: bool) -> bool:
        def may(job: Job) -> bool:
            return not (patient and self.is_paused(job))

        if not may("tick"):
            return False
        if (may("alert") and self.alerts) or (may("watch") and self.to_watch):
            return True
        if not may("pull"):
            return False
        if self.needs_pull or (may("run") and any(map(may, self.failing))):
            return True
        if not may("run"):
            return False
        # A month whose report fails stays among those to run.
        to_run = set(self.to_run) - set(() if may("report") else self.to_report)
        return bool(to_run or self.has_untold or (may("report") and self.to_report))
