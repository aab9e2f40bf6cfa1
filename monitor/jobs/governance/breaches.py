"""Each breach from its first month to its last, and how people answered it."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import date, datetime
from typing import Literal, NamedTuple

from sqlalchemy import select

from monitor import clock
from monitor.errors import InputError
from monitor.jobs.governance import rules
from monitor.result.checks import Level
from monitor.roles import Role
from monitor.store import history, models, runs
from monitor.store.database import Session
from monitor.store.models import Model
from monitor.store.runs import Run
from monitor.store.tables.governance import responses

# `dropped`: its check is no longer made. `restated`: only replaced versions show it.
State = Literal["open", "cleared", "dropped", "restated"]


class Key(NamedTuple):
    """A check that breaches again after clearing is another breach."""

    name: str
    subject: str | None
    since: str

    def __str__(self) -> str:
        return f"{self.name}{f' of {self.subject}' if self.subject else ''} since {self.since}"


@dataclass(frozen=True)
class Response:
    kind: Literal["acknowledged", "accepted"]
    level: Level  # of the breach, at the time
    until: date | None
    comment: str
    created_at: datetime
    created_by: str


@dataclass(frozen=True)
class Episode:
    key: Key
    state: State
    level: Level  # the worst that it has been
    first_run: Run
    last_run: Run
    responses: list[Response]  # oldest first

    @property
    def acknowledgement(self) -> Response | None:
        """The first answer since it reached its level. Accepting acknowledges too."""
        return next((each for each in self.responses if each.level in (self.level, "red")), None)

    def acceptance(self, today: date) -> Response | None:
        return in_force(self.responses, self.level, today) if self.state == "open" else None


def in_force(answers: Sequence[Response], level: Level, today: date) -> Response | None:
    """The newest acceptance, unless it has run out or the breach has turned red since."""
    last = next((each for each in reversed(answers) if each.kind == "accepted"), None)
    holds = last and last.until and today <= last.until and last.level in (level, "red")
    return last if holds else None


def answers(session: Session, model: Model) -> dict[Key, list[Response]]:
    names = (*Key._fields, *(field.name for field in fields(Response)))
    query = select(*responses.c[names]).filter_by(model_id=model.id).order_by(responses.c.id)
    found: dict[Key, list[Response]] = {}
    for name, subject, since, *response in session.connection.execute(query):
        found.setdefault(Key(name, subject, since), []).append(Response(*response))
    return found


def every(session: Session, model: Model, stored: Sequence[Run] | None = None) -> list[Episode]:
    """Oldest first. Pass `runs.every(session, model)` if it is at hand."""
    stored = runs.every(session, model) if stored is None else stored
    newest, answered = {run.month: run for run in stored}, answers(session, model)
    found: dict[Key, Episode] = {}
    for run in stored:
        for breach in run.summary_json["breaches"]:
            key = Key(breach["name"], breach["subject"], breach["since"])
            state: State = "open" if run is stored[-1] else "dropped"
            if run is not newest[run.month]:
                state = "restated"
            elif breach["state"] == "cleared":
                state = "cleared"
            first = found[key].first_run if key in found else run
            found[key] = Episode(key, state, breach["level"], first, run, answered.get(key, []))
    return list(found.values())


def find(
    session: Session, model: Model, check: str, subject: str | None, since: str | None = None
) -> Episode:
    """By default the check's open breach, or else its latest."""
    episodes = every(session, model)
    if all(episode.key.subject != subject for episode in episodes):
        subject = subject and subject.replace("-", "–")  # a vintage's 1–6, as a keyboard has it
    found = [e for e in episodes if e.key == (check, subject or None, since or e.key.since)]
    if not found:
        raise InputError(
            f"{model.name} has no such breach. See them with: monitor breach list {model.name}"
        )
    return max(found, key=lambda episode: (episode.state == "open", episode.key.since))


def acknowledge(session: Session, name: str, key: Key, comment: str | None) -> Episode:
    rules.require(session, Role.analyst, "acknowledge a breach")
    model = models.hold(session, name)
    episode = find(session, model, *key)
    if earlier := episode.acknowledgement:
        raise InputError(f"{earlier.created_by} has already acknowledged this breach.")
    return _respond(session, model, episode, rules.optional(comment, "The comment"), None)


def accept(session: Session, name: str, key: Key, until: date, comment: str | None) -> Episode:
    """The light stays as it is. A later acceptance takes the place of an earlier one."""
    rules.require(session, Role.approver, "accept a breach")
    model = models.hold(session, name)
    episode = find(session, model, *key)
    if episode.state != "open":
        raise InputError("This breach is no longer open, so there is nothing to accept.")
    if until < clock.today(model.spec, session.now):
        raise InputError(f"{until} has passed. Accept the breach until a day that is to come.")
    return _respond(session, model, episode, rules.written(comment, "A comment"), until)


def _respond(
    session: Session, model: Model, episode: Episode, comment: str, until: date | None
) -> Episode:
    kind = "accepted" if until else "acknowledged"
    history.append(
        session,
        responses,
        f"{kind.capitalize()} the {episode.level} breach of {episode.key}"
        + (f", until {until}" if until else ""),
        model_id=model.id,
        **episode.key._asdict(),
        kind=kind,
        level=episode.level,
        until=until,
        comment=comment,
    )
    return find(session, model, *episode.key)
