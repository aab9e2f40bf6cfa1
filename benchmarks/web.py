"""How quickly pages answer with 200 models and 60 months stored.

One model is really loaded and run, and its history is copied to the others. Before each request
some model's history grows, as it does under a scheduler. Run `python -m benchmarks.web` on Linux.
"""

import argparse
import random
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
from fastapi.testclient import TestClient

from monitor import clock, months
from monitor.jobs import access, baseline, loading, registry
from monitor.jobs.notify import breaches, letter
from monitor.jobs.run import Runner
from monitor.jobs.schedule import due
from monitor.roles import Role, Scope
from monitor.store import attempts, history, models, outbox, row_tables, web_sessions
from monitor.store.database import Database, Session, connect
from monitor.store.models import Model
from monitor.store.tables import metadata
from monitor.web.app import create_app
from tests import books

TARGET_SECONDS = 0.3
TABS = ("runs", "data", "breaches", "findings", "changes", "sign-offs")
WITHOUT_CHARTS = [
    *("/", "/log", "/log?words=nothing+has+this", "/log?model={model}&kind=runs", "/findings"),
    *(f"/models/{{model}}/{tab}" for tab in TABS),
    *("/models/{model}/runs/{month}/compare", "/proof", "/access", "/metrics"),
    *("/api/models", "/api/models/{model}/runs", "/api/models/{model}/runs/{month}"),
]
WITH_CHARTS = ["/models/{model}", "/models/{model}/terrain", "/models/{model}/runs/{month}/1"]
COPIED = ("loads", "baselines", "runs", "mail", "deliveries", "attempts")
NOTIFY = {"alerts": ["risk@example.com"], "reports": ["committee@example.com"]}


def live_one_model(database: Database, calendar: list[str]) -> None:
    with database.session() as session:
        model, _added = registry.add(session, books.model(name="model-0", notify=NOTIFY))
        baseline.set_from_file(session, model.name, books.launch())
    runner = Runner()
    for index, month in enumerate(calendar):
        now = datetime.fromisoformat(f"{months.shift(month, 1)}-03").replace(tzinfo=UTC)
        with database.session(now=now) as session:
            loading.load(session, model.name, books.loans(1000, month, shift=index % 12 // 10))
        with database.session(now=now) as session:
            run = runner.run(session, model.name, month).run
            breaches.announce(session, model)
            written = letter.Letter(month, "", run.status, "", [])
            letter.queue(session, model, "report", month, written, NOTIFY["reports"], run=run)
            for mail in outbox.undelivered(session):
                outbox.record(session, mail, mail.recipients[0], "sent", None)
            attempts.record(session, model, "run", "done", f"Ran {month}.", month=month)


def copy_history(session: Session, source: Model, number: int) -> None:
    """Of the loans only a month is copied, since no page reads them. The chain will not verify."""
    model, _added = registry.add(session, books.model(name=f"model-{number}", notify=NOTIFY))
    changed = {key: f"{key} + {number * 10**6}" for key in ("id", "run_id", "mail_id")}
    changed["model_id"] = str(model.id)
    for name in (*COPIED, "events"):
        columns, where = metadata.tables[name].c.keys(), f"model_id = {source.id}"
        if name == "events":
            changed["number"] = f"{history.head(session)[0]} + row_number() OVER (ORDER BY number)"
        values = ", ".join(changed.get(column, f'"{column}"') for column in columns)
        session.driver.execute(
            f"INSERT INTO {name} ({', '.join(columns)}) SELECT {values} FROM {name} WHERE {where}"
        )
    new, old = (row_tables.table(each, "loans") for each in (model, source))
    session.driver.execute(f"INSERT INTO {new} SELECT * FROM {old} WHERE load = 2")


def timed_get(client: TestClient, database: Database, path: str) -> tuple[float, float]:
    """Wall seconds, and the CPU seconds of this process and the database's together."""
    with database.session() as session:
        query = "SELECT pid FROM pg_stat_activity WHERE backend_type = 'client backend'"
        counters = [Path(f"/proc/{pid}/schedstat") for (pid,) in session.driver.execute(query)]

    def cpu() -> float:
        return time.process_time() + sum(int(c.read_text().split()[0]) for c in counters) / 1e9

    used, started = cpu(), time.perf_counter()
    client.get(path).raise_for_status()
    return time.perf_counter() - started, cpu() - used


def measure(database: Database, calendar: list[str], requests: int) -> None:
    client, chance = TestClient(create_app(database)), random.Random(1)
    with database.session() as session:
        every = models.every(session)
        access.add_user(session, "auditor", Role.auditor)
        client.cookies["monitor_session"] = web_sessions.start(session, "auditor")
        token = access.add_token(session, "prometheus", Scope.metrics, 1)
    with client:
        wall, cpu = timed_get(client, database, "/")
        print(f"The front page at the moment of starting: {wall:.2f} s, {cpu:.2f} s of CPU")
        print(
            f"{'95th percentile of ' + str(requests) + ' requests':44} {'wall s':>7} {'CPU s':>7}"
        )
        for page in (*WITHOUT_CHARTS, *WITH_CHARTS):
            client.headers = {"authorization": f"Bearer {token}"} if page == "/metrics" else {}
            times = []
            for _request in range(requests):
                with database.session() as session:
                    attempts.record(session, chance.choice(every), "pull", "done", "Pulled.")
                path = page.format(model=chance.choice(every).name, month=chance.choice(calendar))
                times.append(timed_get(client, database, path))
            wall, cpu = np.percentile(times, 95, axis=0)
            verdict = "charts" if page in WITH_CHARTS else "SLOW" if wall > TARGET_SECONDS else ""
            print(f"{page:44} {wall:7.3f} {cpu:7.3f} {verdict}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=200)
    parser.add_argument("--months", type=int, default=60)
    parser.add_argument("--requests", type=int, default=40)
    options = parser.parse_args()
    last = due.last_due(books.model(), clock.now())
    calendar = months.between(months.shift(last, 1 - options.months), last)
    with tempfile.TemporaryDirectory() as home, connect(home=Path(home)) as database:
        live_one_model(database, calendar)
        for number in range(1, options.models):
            with database.session() as session:
                copy_history(session, models.get(session, "model-0"), number)
        with database.session() as session:
            session.driver.execute("ANALYZE")
        measure(database, calendar, options.requests)


if __name__ == "__main__":
    main()
