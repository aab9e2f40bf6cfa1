"""Ridges: regions where loans go bad more often than the model says."""

from typing import Literal

from monitor.result.part import Count, Interval, Part
from monitor.result.terrain import Terrain

State = Literal["new", "confirmed", "standing", "faded"]


class Condition(Part):
    """A loan meets it if it is in the range, or has one of the values, or is missing if asked."""

    feature: str
    kind: Literal["numeric", "categorical"]
    has_range: bool = False  # with no limits, the range is every amount
    above: float | None = None
    at_least: float | None = None
    below: float | None = None
    at_most: float | None = None
    excluded: tuple[float, ...] = ()  # special codes that lie between the limits
    values: tuple[float, ...] = ()
    categories: tuple[str, ...] = ()
    spellings: tuple[str, ...] = ()  # of the categories, exactly as the data has them
    missing: bool = False


class Figures(Part):
    """Loans that are known to be good or bad. A rate is None where there are none."""

    loans: Count
    bads: Count
    expected_bads: float  # the model's own
    expected_at_level: float  # once all odds are shifted to the book's general level
    bad_rate: float | None
    bad_rate_interval: Interval | None  # Wilson's
    predicted_rate: float | None


class Control(Figures):
    """The loans next to a region."""

    words: str


class Trait(Part):
    """A way in which a region's borrowers differ from the rest of the book."""

    feature: str
    words: str
    share: float
    share_elsewhere: float


class BackTest(Part):
    """What the rule would have done, as shares of all loans, all bads and all goods."""

    flagged: float
    bads_caught: float | None
    goods_disturbed: float | None


class Lending(Part):
    """The month's own loans in a region. It needs no outcomes."""

    loans: Count
    share: float
    launch_share: float | None
    exposure: float | None


class Outline(Part):
    """A region on `terrain.cohorts`: every x span by every y span. Cell i runs from i to i + 1."""

    terrain: Terrain
    x_spans: list[Interval]
    y_spans: list[Interval]


class Rule(Part):
    """A region: the loans that meet all of its conditions."""

    words: str
    sql: str
    pandas: str  # for `DataFrame.query`
    conditions: list[Condition]


class Card(Rule, Figures):
    name: str
    why: str
    # What the figures describe: this run's cohorts or, if those cannot be judged, an earlier
    # run's, launch, or no loans at all.
    measured_on: Literal["cohorts", "earlier", "launch", "nothing"]
    cohorts: list[str]
    excess_bads: float  # bads − expected_bads
    excess_loss: float | None  # None without an exposure column
    mean_exposure: float | None
    back_test: BackTest | None
    launch: Figures | None
    lending: Lending | None  # None when the month has no loans, or lacks the feature
    control: Control | None = None
    traits: list[Trait] = []
    outline: Outline | None = None


class Ridge(Card):
    state: State
    since: str | None  # the run that found it; None if it was found in the baseline
    restated: Figures | None = None  # on the fresh cohorts that confirmed it


class Measured(Part):
    """A region's figures as one run saw them."""

    cohorts: list[str]
    figures: Figures
    mean_exposure: float | None
    back_test: BackTest | None


class Followed(Part):
    """What later runs need to know of a ridge."""

    name: str
    conditions: tuple[Condition, ...]
    state: State
    since: str
    fresh_from: str  # the first cohort that played no part in finding or confirming it
    excess: float  # in log-odds
    share: float  # of the loans that found or confirmed it
    last: Measured
    restated: Figures | None = None


class Split(Part):
    """The change in the bad rate since launch, in three parts that add up to it."""

    launch_rate: float
    rate: float
    mix: float  # other borrowers
    level: float  # all odds moved alike
    local: float  # new and confirmed ridges


class RidgeSearch(Part):
    """What was searched, and what was found besides ridges."""

    searched: bool
    why: str
    cohorts: list[str]
    features: list[str]
    pairs: list[tuple[str, str]]
    expected_from: Literal["model", "launch"]  # with no PD: launch's bad rate at the same score
    loss_given_default: float
    loss_assumption: str
    split: Split | None = None
    harsh: list[Card] = []  # safer than the model says: chances to lend, the largest first
    watched: list[Card] = []  # the model file's regions, in its order
