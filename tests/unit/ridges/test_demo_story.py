"""The demo's book tells its story: one ridge, found and then confirmed, and a shift in lending."""

import pandas as pd

import monitor
from monitor import months
from monitor.demo import book
from monitor.demo.calendar import Calendar
from tests.unit.ridges import stories


def test_the_local_rise_is_found_named_and_confirmed(tmp_path):
    Calendar(0).write(tmp_path)
    spec = monitor.Spec.parse(book.MODEL_FILE)
    launch = monitor.Baseline.fit(spec, tmp_path / "launch.csv").launch
    loans = pd.read_csv(tmp_path / "loans.csv").merge(pd.read_csv(tmp_path / "outcomes.csv"))
    frames = dict(list(loans.groupby(loans.scored_on.str[:7])))

    before, *results = stories.history(launch, months.between("2025-06", "2025-12"), frames)

    assert before.ridges == []
    states = [ridge.state for result in results for ridge in result.ridges]
    assert states[0] == "new" and states[-1] == "confirmed"
    assert len({ridge.name for result in results for ridge in result.ridges}) == 1
    [ridge] = results[-1].ridges
    assert ridge.name.startswith("bureau_score-card_use-")
    assert stories.overlap(loans, ridge, lambda x: (x.bureau_score > 730) & (x.card_use > 70)) > 0.8
    shift = stories.run(launch, "2025-12", frames, parts=["stability"])
    lights = {(check.name, check.subject): check.status for check in shift.checks}
    assert lights["feature_psi", "channel"] == "red"
    assert lights["ks_distance", None] == "amber"
