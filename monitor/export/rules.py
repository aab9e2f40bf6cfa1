"""A run's ridges as review rules, each with its back-test."""

import json
from collections.abc import Sequence
from typing import Any

from monitor import months
from monitor.errors import InputError
from monitor.language import _, speaking
from monitor.result import Evaluation
from monitor.result.ridges import Card, Ridge

_KEYS = {
    *("name", "state", "words", "sql", "pandas", "conditions", "measured_on", "cohorts"),
    *("loans", "bads", "expected_bads", "excess_loss", "back_test", "lending"),
}


def of(evaluation: Evaluation) -> list[Card]:
    """The ridges that have not faded, and then the watched regions that are not among them."""
    ridges: list[Card] = [ridge for ridge in evaluation.ridges if ridge.state != "faded"]
    watched = evaluation.ridge_search.watched if evaluation.ridge_search else []
    return ridges + [card for card in watched if card.name not in {r.name for r in ridges}]


def written(evaluation: Evaluation, form: str) -> str:
    writers = {"sql": as_sql, "pandas": as_pandas, "json": as_json}
    if form not in writers:
        raise InputError(f"Rules are written as {', '.join(writers)}, not as {form!r}.")
    with speaking(evaluation.about.language):
        return writers[form](of(evaluation))


def as_dicts(cards: Sequence[Card]) -> list[dict[str, Any]]:
    return [{"state": "watched"} | card.model_dump(mode="json", include=_KEYS) for card in cards]


def as_json(cards: Sequence[Card]) -> str:
    return json.dumps(as_dicts(cards), indent=2, ensure_ascii=False) + "\n"


def as_sql(cards: Sequence[Card]) -> str:
    """Each rule as a condition for WHERE, under a comment."""
    return "\n".join(f"{_comment('--', card)}{card.sql}\n" for card in cards)


def as_pandas(cards: Sequence[Card]) -> str:
    """Each rule as a line of Python that picks from a frame called `loans`."""
    return "\n".join(f"{_comment('#', card)}loans.query({card.pandas!r})\n" for card in cards)


def _comment(mark: str, card: Card) -> str:
    state = card.state if isinstance(card, Ridge) else "watched"
    lines, test = [f"{card.name} ({state}): {card.words}"], card.back_test
    if test:
        form = _("Flags {flagged:.2%} of loans, {bads:.2%} of bads and {goods:.2%} of goods.")
        shares = {"bads": test.bads_caught or 0, "goods": test.goods_disturbed or 0}
        lines.append(form.format(flagged=test.flagged, **shares))
    if test and card.cohorts:
        form = _("Tested on the matured loans scored in {months}.")
        lines.append(form.format(months=months.span(card.cohorts)))
    # A line break in a name would end the comment.
    return "".join(f"{mark} {' '.join(line.split())}\n" for line in lines)
