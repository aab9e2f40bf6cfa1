"""Every version of every run on real loans can be made again."""

import os

import pandas as pd

from tests.product import saved

# With SLOW_TESTS, every month; otherwise one that the corrections reach, and the one after.
MONTHS = (
    [["--all"]]
    if os.environ.get("SLOW_TESTS")
    else [["--month", "2011-10"], ["--month", "2011-11"]]
)


def test_lc2007_replays_exactly_after_corrections_and_a_new_baseline(cli, shared):
    folder = shared / "data" / "lc2007"
    live = pd.read_csv(folder / "live.csv.gz", dtype=str, keep_default_na=False)
    cli("model", "add", folder / "model.toml")
    cli("baseline", "set", "lc2007", folder / "launch.csv.gz")
    cli("load", "lc2007", folder / "live.csv.gz")
    outcomes = folder / "outcomes.csv.gz"
    if outcomes.exists():
        cli("load", "lc2007", outcomes, "--outcomes")
    for change in (
        ("verify",),
        ("load", "lc2007", saved(live[::50].assign(dti="1.5"), "corrected.csv")),
        ("baseline", "set", "lc2007", "--from", "2010-05", "--to", "2010-07", "--reason", "Terms"),
    ):
        cli(*change)
        for chosen in MONTHS:
            cli("run", "lc2007", *chosen)
    replayed = cli("replay", "lc2007", "--all", "--json").json
    assert {each["outcome"] for each in replayed} == {"same"}
    assert len(replayed) == 3 * len({each["month"] for each in replayed})
    cli("verify")
