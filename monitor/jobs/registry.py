"""Adds a model, changes its model file, and retires it."""

from monitor import clock, months
from monitor.errors import InputError
from monitor.jobs.governance import rules
from monitor.spec import Spec
from monitor.store import history, models, proposals, row_tables, tables, users
from monitor.store.database import Lock, Session
from monitor.store.models import Model


def add(session: Session, spec: Spec) -> tuple[Model, bool]:
    """The model, and whether it is new. Adding the same file again changes nothing."""
    session.lock(Lock.MODELS)
    if existing := models.versions(session, spec.name):
        if existing[-1].text == spec.text:
            return existing[-1], False
        raise InputError(
            f"There is already a model named {spec.name}, with another model file. To change it, "
            "use: monitor model update FILE --reason TEXT"
        )
    row = history.append(session, tables.models, f"Added the model {spec.name}", name=spec.name)
    return add_version(session, row.id, spec, None, None), True


def update(session: Session, spec: Spec, reason: str | None) -> tuple[Model, bool]:
    """The model, and whether its model file changed.

    Where there is an approver it does not change yet: see `proposals.waiting`.
    """
    before = models.hold(session, spec.name)
    if (before.text, before.folder) == (spec.text, str(spec.folder)):
        return before, False
    if before.spec.recurring != spec.recurring:
        raise InputError(
            f"kind cannot change from {before.spec.kind} to {spec.kind}, since it decides which "
            "rows are the same loan. Add the model under a new name."
        )
    reason = required_reason(reason, "A changed model file")
    if users.has_approver(session):
        content = {"text": spec.text, "folder": str(spec.folder)}
        proposals.add(session, before, "model_file", reason, before.version, content)
        return before, False
    proposals.supersede(session, before, "model_file")
    return add_version(session, before.id, spec, before, reason), True


def retire(session: Session, name: str, reason: str | None, last_month: str | None) -> Model:
    """No month after `last_month` is due. By default that is the month before this one."""
    model = models.hold(session, name)
    if model.last_month:
        raise InputError(f"{name} is already retired; its last month is {model.last_month}.")
    this_month = months.of(clock.today(model.spec, session.now))
    last_month = last_month or months.shift(this_month, -1)
    history.append(
        session,
        tables.retirements,
        f"Retired {name} after {last_month}",
        model_id=model.id,
        last_month=last_month,
        reason=rules.optional(reason, "The reason") or None,
    )
    return models.get(session, name)


def required_reason(reason: str | None, what: str) -> str:
    if not reason or not reason.strip():
        raise InputError(f'{what} needs a reason for the auditors. Add --reason "...".')
    return rules.written(reason, "The reason")


def add_version(
    session: Session, model_id: int, spec: Spec, before: Model | None, reason: str | None
) -> Model:
    """Put a model file in force. The caller has seen to any approval that it needs."""
    version, had = (before.version + 1, before.row_columns) if before else (1, {})
    history.append(
        session,
        tables.model_versions,
        f"Stored version {version} of the model file" + (f": {reason}" if reason else ""),
        model_id=model_id,
        version=version,
        text=spec.text,
        folder=str(spec.folder),
        row_columns=row_tables.columns_for(spec.fields, had),
        reason=reason,
    )
    model = models.get(session, spec.name)
    if before is None:
        row_tables.create(session, model)
    row_tables.add_columns(session, model, [key for key in model.row_columns if key not in had])
    row_tables.refresh_view(session, model)
    return model
