"""The words for ridges and other regions. Call these inside `speaking(language)`."""

from collections import Counter
from dataclasses import dataclass

from monitor import months
from monitor.language import _, ngettext
from monitor.report.formats import expected, listing, number, percent
from monitor.result import Evaluation
from monitor.result.checks import Light
from monitor.result.ridges import Card, Figures, Ridge, State

LIGHTS: dict[State, Light] = {"confirmed": "red", "new": "amber", "faded": "green"}
_LEVEL_MATTERS = 0.1  # of the expected bads


def state_word(state: State) -> str:
    return {
        "confirmed": _("Confirmed"),
        "new": _("New"),
        "standing": _("Standing"),
        "faded": _("Faded"),
    }[state]


def alarms(evaluation: Evaluation) -> list[Ridge]:
    return [ridge for ridge in evaluation.ridges if ridge.state in ("new", "confirmed")]


def pressing(evaluation: Evaluation) -> list[Ridge]:
    """Those that set a light and then the standing ones, each by cost."""
    return alarms(evaluation) + [r for r in evaluation.ridges if r.state == "standing"]


def tally(evaluation: Evaluation) -> tuple[str, str, str]:
    """The gravest state, how many ridges are in it, and the others: `new`, `1`, `2 standing`."""
    words = {
        "confirmed": _("confirmed"),
        "new": _("new"),
        "standing": _("standing"),
        "faded": _("faded"),
    }
    states = Counter(str(ridge.state) for ridge in evaluation.ridges)
    first = "confirmed" if states["confirmed"] else "new"
    others = [
        _("{count} {state}").format(count=states[state], state=word)
        for state, word in words.items()
        if state != first and states[state]
    ]
    return words[first], str(states[first]), listing(others)


def money(amount: float | None) -> str:
    """An estimate, to three figures."""
    return number(None if amount is None else float(f"{amount:.3g}"))


def described(card: Card) -> str:
    """The loans that a card's figures describe."""
    return {
        "cohorts": _("Scored in {months}"),
        "earlier": _("Scored in {months}, as an earlier run saw them"),
        "launch": _("At launch"),
        "nothing": _("No outcomes yet"),
    }[card.measured_on].format(months=months.span(card.cohorts) if card.cohorts else "")


def outcome(card: Card) -> str:
    if not card.loans:
        return _("No matured loan lies here.")
    form = (
        _("At launch, {rate} of its {loans} loans went bad, against {predicted} predicted.")
        if card.measured_on == "launch"
        else _("{rate} of its {loans} loans went bad, against {predicted} predicted.")
    )
    rates = {"rate": percent(card.bad_rate), "predicted": percent(card.predicted_rate)}
    return form.format(loans=number(card.loans), **rates)


def cost(evaluation: Evaluation, card: Card) -> str:
    if card.excess_bads <= 0:
        return ""
    if card.excess_loss is None:
        form = _("That is {bads} excess bads.")
    elif is_upper_bound(evaluation):
        form = _("That is {bads} excess bads, and an excess loss of up to {loss}.")
    else:
        form = _("That is {bads} excess bads, and an excess loss of about {loss}.")
    return form.format(bads=number(card.excess_bads), loss=money(card.excess_loss))


def is_upper_bound(evaluation: Evaluation) -> bool:
    return evaluation.ridge_search is None or evaluation.ridge_search.loss_given_default == 1


def lending(evaluation: Evaluation, card: Card) -> str:
    if card.lending is None:
        return ""
    if not card.lending.loans:
        return _("No loan scored in {month} lies here.").format(month=evaluation.month)
    return ngettext(
        "In {month}, {count} loan was scored here: {share} of the month’s.",
        "In {month}, {count} loans were scored here: {share} of the month’s.",
        round(card.lending.loans),
    ).format(
        count=number(card.lending.loans), month=evaluation.month, share=percent(card.lending.share)
    )


def stakes(evaluation: Evaluation, name: str | None) -> list[str]:
    """What the ridge of this name has cost, and how much is still lent in it."""
    named = [ridge for ridge in evaluation.ridges if ridge.name == name]
    return [s for r in named for s in (cost(evaluation, r), lending(evaluation, r)) if s]


@dataclass(frozen=True)
class Compared:
    label: str
    figures: Figures


@dataclass(frozen=True)
class Told:
    """A ridge, with all that is said of it."""

    ridge: Ridge
    state: str
    light: Light | None
    origin: str
    summary: str
    loss_title: str
    loss: str
    compared: list[Compared]
    level: str
    advice: str


def tell(evaluation: Evaluation, ridge: Ridge) -> Told:
    sentences = [outcome(ridge), *stakes(evaluation, ridge.name)]
    return Told(
        ridge=ridge,
        state=state_word(ridge.state),
        light=LIGHTS.get(ridge.state),
        origin=_("found in the run for {month}").format(month=ridge.since)
        if ridge.since
        else _("found in the baseline"),
        summary=" ".join(sentences),
        loss_title=_("Excess loss, at most") if is_upper_bound(evaluation) else _("Excess loss"),
        loss=money(ridge.excess_loss),
        compared=_compared(ridge),
        level=_level(ridge),
        advice=_advice(ridge),
    )


def _compared(ridge: Ridge) -> list[Compared]:
    rows = [
        (described(ridge), ridge),
        (_("In the cohorts that confirmed it"), ridge.restated),
        (_("At launch"), None if ridge.measured_on == "launch" else ridge.launch),
        (_("Control group"), ridge.control),
    ]
    return [Compared(label, figures) for label, figures in rows if figures]


def _level(ridge: Ridge) -> str:
    if abs(ridge.expected_at_level - ridge.expected_bads) <= _LEVEL_MATTERS * ridge.expected_bads:
        return ""
    return _(
        "The model expected {model} bads here; at the whole book’s level, that becomes {level}."
    ).format(model=expected(ridge.expected_bads), level=expected(ridge.expected_at_level))


def _advice(ridge: Ridge) -> str:
    if ridge.state == "confirmed":
        return _("Send these applications for review, or reprice them, until the model is mended.")
    if ridge.state == "new":
        return _("Read some of its bad loans for a common cause, and consider the review rule.")
    if ridge.since and not shows_gap(ridge.launch):
        return _("The baseline does not bear this out. Wait for later cohorts before acting.")
    if not shows_gap(ridge):
        return _("The gap is not clear in these loans. Test it when the model is next rebuilt.")
    return _("Allow for it in price or limits, and give it points when the model is next rebuilt.")


def shows_gap(figures: Figures | None) -> bool:
    if figures is None or figures.bad_rate_interval is None:
        return False
    return figures.bad_rate_interval[0] * figures.loans > figures.expected_at_level
