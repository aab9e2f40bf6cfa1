"""Makes a stored result again, from what was stored at the time, with today's code."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import isclose
from typing import Any, Literal

import monitor
from monitor.analysis.evaluate import evaluate
from monitor.jobs.book import gather
from monitor.jobs.run import Runner
from monitor.store import baselines, models, runs
from monitor.store.database import Session
from monitor.store.ledger import NO_MONTH, Ledger
from monitor.store.runs import Run

_STAMPS = {"version", "record", "code_version"}  # say when and by what, and are not recomputed
_ROUNDING = 1e-9  # another processor or numpy may round the last digits differently


@dataclass(frozen=True)
class Mismatch:
    path: str  # such as `performance.auc`
    stored: Any
    replayed: Any


@dataclass(frozen=True)
class Replay:
    run: Run
    # `rounding`: the same to nine figures. `inputs_differ`: the rows are not those that it used.
    outcome: Literal["same", "rounding", "different", "inputs_differ", "purged"]
    mismatches: list[Mismatch]
    purged: list[str]  # the months whose rows it needs
    stored_code: str
    code: str

    @property
    def is_same(self) -> bool:
        return self.outcome in ("same", "rounding")

    @property
    def sentence(self) -> str:
        if self.outcome == "inputs_differ" and self.run.record.spark:
            return (
                "It cannot be replayed: the rows in its Spark source no longer match the "
                "fingerprint that the run recorded. The stored result stays."
            )
        return {
            "same": "The result is exactly the same.",
            "rounding": "The result is the same, but for rounding after the ninth figure.",
            "different": f"The result differs. It was made by version {self.stored_code} of the "
            f"code, and replayed by {self.code}.",
            "inputs_differ": "The rows read now are not those that the run used. "
            "Check the history with: monitor verify",
            "purged": f"It cannot be replayed: the rows of {', '.join(self.purged)} were purged. "
            "The stored result stays.",
        }[self.outcome]


def replay(
    session: Session,
    name: str,
    month: str | None,
    version: int | None = None,
    runner: Runner | None = None,
) -> Replay:
    """Nothing is stored. Pass one `runner` to a series of calls, to read the baseline once."""
    run = runs.get(session, models.get(session, name), month, version)
    record, stored = run.record, runs.evaluation(session, run)
    model = models.get(session, name, record.model_version)
    codes = stored.code_version, monitor.__version__
    ledger = Ledger.read(session, model, record.last_load)
    purges = [p for n, p in Ledger.read(session, model).purges.items() if n > record.last_load]
    used = set(model.spec.months_used(run.month)) - ledger.purged
    used.intersection_update(() if record.spark else ledger.months)
    if gone := sorted(used.intersection(month for purge in purges for month in purge.months)):
        return Replay(run, "purged", [], gone, *codes)

    baseline = baselines.versions(session, model)[record.baseline_version - 1]
    earlier = [
        r for r in runs.every(session, model) if record.earlier_runs.get(r.month) == r.version
    ]
    runner = runner or Runner()
    spark = runner.spark(session, model, record.spark) if record.spark else None
    gathered = gather(session, model, baseline, ledger, run.month, earlier, spark)
    again = evaluate(runner.launch(session, model, baseline), gathered.book)
    was, now = (result.model_dump(mode="json", exclude=_STAMPS) for result in (stored, again))
    if spark:  # this counts the whole source, which has had other months added since
        del was["data"], now["data"]
    elif any(unit.month == NO_MONTH for purge in purges for unit in purge.units):
        # This counts outcomes of other months too, which waited for loans and went with them.
        del was["data"]["unmatched_outcomes"], now["data"]["unmatched_outcomes"]
    found = list(_mismatches(was, now, ""))
    if (gathered.loans_digest, gathered.cohorts_digest) != (
        record.loans_digest,
        record.cohorts_digest,
    ):
        return Replay(run, "inputs_differ", found, [], *codes)
    outcome: Any = "different" if found else "same" if was == now else "rounding"
    return Replay(run, outcome, found, [], *codes)


def _mismatches(was: Any, now: Any, path: str) -> Iterator[Mismatch]:
    if isinstance(was, dict) and isinstance(now, dict):
        for key in was | now:
            yield from _mismatches(was.get(key), now.get(key), f"{path}.{key}" if path else key)
    elif isinstance(was, list) and isinstance(now, list) and len(was) == len(now):
        for index, pair in enumerate(zip(was, now, strict=True)):
            yield from _mismatches(*pair, f"{path}[{index}]")
    elif isinstance(was, float) and isinstance(now, float):
        if not isclose(was, now, rel_tol=_ROUNDING, abs_tol=_ROUNDING**1.5):
            yield Mismatch(path, was, now)
    elif was != now:
        yield Mismatch(path, was, now)
