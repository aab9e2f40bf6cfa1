"""What people have been told of breaches, and what of a result is therefore news."""

from collections.abc import Iterable, Sequence

from monitor.result.checks import Breach
from monitor.store.outbox import Mail, Told
from monitor.store.runs import Run

Key = tuple[str, str | None]
OPEN = ("opened", "worsened", "open")


def believed_open(mail: Sequence[Mail]) -> dict[Key, tuple[Told, Mail]]:
    """Each breach that is open as far as its readers know, and the email that last named it."""
    said = {(told.name, told.subject): (told, each) for each in mail for told in each.breaches}
    return {key: last for key, last in said.items() if last[0].news in OPEN}


def of_open(breaches: Iterable[Breach], mail: Sequence[Mail]) -> list[Told]:
    known, found = believed_open(mail), []
    for breach in breaches:
        before, _email = known.get((breach.name, breach.subject), (None, None))
        if before is None:
            found.append(_told(breach, "opened"))
        elif (before.level, breach.level) == ("amber", "red"):
            found.append(before.model_copy(update={"news": "worsened", "level": "red"}))
        else:
            found.append(before.model_copy(update={"news": "open"}))
    return found


def of_runs(runs: Sequence[Run], mail: Sequence[Mail]) -> list[Told]:
    """`runs` are the newest version of each month, oldest first. The last says what is open."""
    latest = runs[-1]
    found = of_open((b for b in latest.summary.breaches if b.state != "cleared"), mail)
    still_open = {(told.name, told.subject) for told in found}
    known = believed_open(mail)
    covered = max((each.month or "" for each in mail if each.kind == "breach"), default="")
    cleared = {
        (breach.name, breach.subject): breach
        for run in runs
        if run.month > covered or run is latest
        for breach in run.summary.breaches
        if breach.state == "cleared"
    }
    for key, (before, email) in known.items():
        # An early warning stands until its own month has been run.
        if key not in still_open and (email.month or "") <= latest.month:
            news = "cleared" if key in cleared else "withdrawn"
            found.append(before.model_copy(update={"news": news}))
    if latest.month > covered:
        unheard = cleared.keys() - known.keys() - still_open
        found += [_told(breach, "passed") for key, breach in cleared.items() if key in unheard]
    return found


def is_news(found: Iterable[Told]) -> bool:
    return any(told.news != "open" for told in found)


def _told(breach: Breach, news: str) -> Told:
    return Told.model_validate(breach.model_dump() | {"news": news})
