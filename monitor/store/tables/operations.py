"""What the schedule tried, what it pulled, and what it told whom."""

from sqlalchemy import JSON, Column, Date, ForeignKey, Index, Integer, Text, UniqueConstraint

from monitor.store.tables.core import history_table, model_id, required

attempts = history_table(
    "attempts",
    model_id(),
    required("job", Text),
    Column("month", Text),
    required("outcome", Text),
    required("summary", Text),  # fit for logs and emails
    Column("detail", Text),  # may quote a cell of the input
    Column("last_load", Integer),  # the newest load that it took into account
    Index("ix_attempts_job", "model_id", "job", "id"),
)

pulls = history_table(
    "pulls",
    model_id(),
    required("side", Text),
    Column("source", Text),  # a file's path, or "query"; null when all is to be read again
    Column("stamp", Text),  # a file's size and time, or a digest of the query's settings
    Column("watermark", Date),
    Column("swept", Text),  # the month in which closed windows were last looked for
    Column("load", Integer),
    Index("ix_pulls_side", "model_id", "side"),
)

mail = history_table(
    "mail",
    model_id(),
    required("kind", Text),
    required("key", Text),  # what it is about, so that nothing is queued twice
    Column("month", Text),
    Column("run_id", Integer, ForeignKey("runs.id")),
    required("breaches", JSON),  # a list of `outbox.Told`
    required("recipients", JSON),
    required("message_id", Text),
    required("subject", Text),
    required("text", Text),
    required("html", Text),
    required("event", JSON),  # what the webhook is sent
    UniqueConstraint("model_id", "key"),
)

deliveries = history_table(
    "deliveries",
    model_id(),
    Column("mail_id", Integer, ForeignKey("mail.id"), nullable=False, index=True),
    required("recipient", Text),
    required("outcome", Text),
    Column("detail", Text),
)
