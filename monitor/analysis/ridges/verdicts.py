"""What is said about ridges: each one's light and its reason, and the run's own check."""

from monitor.analysis.lights import MIN_TO_TEST, untested
from monitor.analysis.ridges.sample import Sample
from monitor.language import _
from monitor.result.checks import Check, Light
from monitor.result.ridges import Ridge, State
from monitor.spec import Spec

MIN_LOANS_FOR_GREEN = 100
LOWER_LEVEL = 0.9  # under this, a ridge may have no more bads than the model itself expected


def reason(state: State, has_launch: bool) -> str:
    if state == "new" and not has_launch:
        return _(
            "Loans here go bad more often than the model says, and the baseline has no outcomes "
            "to compare. A search overstates what it finds, so later cohorts will restate its size."
        )
    return {
        "new": _(
            "Loans here go bad more often than the model says, and more so than at launch. "
            "A search overstates what it finds, so later cohorts will restate its size."
        ),
        "confirmed": _("Cohorts that played no part in finding this ridge show it too."),
        "standing": _(
            "Loans here went bad more often than the model says, with no proof that this is worse "
            "than at launch. A search overstates what it finds."
        ),
        "faded": _("Later cohorts rule out even half of this ridge's excess."),
    }[state]


def from_launch() -> str:
    return _("The model was already wrong here at launch, with no proof that it has got worse.")


def check_of(ridge: Ridge) -> Check:
    facts = {
        "new": _("New ridge where {region}: {bads:,.0f} bads against {expected:,.1f} expected."),
        "confirmed": _(
            "Confirmed ridge where {region}: {bads:,.0f} bads against {expected:,.1f} expected."
        ),
        "faded": _("The ridge where {region} has faded."),
    }
    lights: dict[State, Light] = {"new": "amber", "confirmed": "red", "faded": "green"}
    why = facts[ridge.state].format(
        region=ridge.words, bads=ridge.bads, expected=ridge.expected_bads
    )
    status = lights[ridge.state]
    if status != "green" and ridge.expected_at_level < ridge.expected_bads * LOWER_LEVEL:
        why = _("{fact} At the whole book's lower level, only {bads:,.1f} were due.").format(
            fact=why, bads=ridge.expected_at_level
        )
    if ridge.measured_on != "cohorts":
        status = "insufficient" if status == "green" else status
        why = _("{fact} This month's cohorts cannot test it again.").format(fact=why)
    return Check(
        name="ridge",
        subject=ridge.name,
        area="ridges",
        value=ridge.bads / ridge.expected_bads if ridge.expected_bads else None,
        status=status,
        why=why,
    )


def nothing_new(sample: Sample) -> Check:
    size, bads = sample.whole.size, sample.whole.figures.bad_rate or 0.0
    if size.effective < MIN_LOANS_FOR_GREEN or size.effective * bads < MIN_TO_TEST:
        why = _("No new ridge was found, but there are too few loans or bads to show one.")
        return untested("ridge", "ridges", "insufficient", why)
    why = _("No region is worse than at launch by more than chance could explain.")
    return Check(name="ridge", area="ridges", value=0, status="green", why=why)


def scope(features: int, pairs: int) -> str:
    if pairs == features * (features - 1) // 2:
        form = _("Every feature ({features:,}) and every pair ({pairs:,}) was searched.")
    else:
        form = _(
            "All {features:,} features were searched, and {pairs:,} pairs: those of the features "
            "that moved the score most at launch, and those that the model file draws."
        )
    return form.format(features=features, pairs=pairs)


def loss_assumption(spec: Spec) -> str:
    if not spec.columns.exposure:
        return _("The model file names no exposure, so ridges are ranked by excess bads.")
    if spec.ridges.loss_given_default is None:
        return _(
            "Excess loss is excess bads × the region's mean exposure. It is an upper bound: it "
            "assumes that nothing is repaid or recovered."
        )
    return _(
        "Excess loss is excess bads × the region's mean exposure × a loss given default of "
        "{lgd:.0%}."
    ).format(lgd=spec.ridges.loss_given_default)
