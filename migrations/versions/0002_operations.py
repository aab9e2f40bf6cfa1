"""Scheduled attempts, pulls, the outbox and its deliveries."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.schema import SchemaItem

revision = "0002"
down_revision = "0001"


def _required(name: str, kind: Any, *items: SchemaItem) -> sa.Column[Any]:
    return sa.Column(name, kind, *items, nullable=False)


def _history(name: str, *items: SchemaItem) -> None:
    op.create_table(
        name,
        sa.Column("id", sa.Integer, sa.Identity(), primary_key=True),
        _required("created_at", sa.DateTime(timezone=True)),
        _required("created_by", sa.Text),
        _required("model_id", sa.Integer, sa.ForeignKey("models.id")),
        *items,
    )
    op.execute(f"CALL make_append_only('{name}')")


def upgrade() -> None:
    _history(
        "attempts",
        _required("job", sa.Text),
        sa.Column("month", sa.Text),
        _required("outcome", sa.Text),
        _required("summary", sa.Text),
        sa.Column("detail", sa.Text),
        sa.Column("last_load", sa.Integer),
        sa.Index("ix_attempts_job", "model_id", "job", "id"),
    )
    _history(
        "pulls",
        _required("side", sa.Text),
        sa.Column("source", sa.Text),
        sa.Column("stamp", sa.Text),
        sa.Column("watermark", sa.Date),
        sa.Column("swept", sa.Text),
        sa.Column("load", sa.Integer),
        sa.Index("ix_pulls_side", "model_id", "side"),
    )
    _history(
        "mail",
        _required("kind", sa.Text),
        _required("key", sa.Text),
        sa.Column("month", sa.Text),
        sa.Column("run_id", sa.Integer, sa.ForeignKey("runs.id")),
        _required("breaches", sa.JSON),
        _required("recipients", sa.JSON),
        _required("message_id", sa.Text),
        _required("subject", sa.Text),
        _required("text", sa.Text),
        _required("html", sa.Text),
        _required("event", sa.JSON),
        sa.UniqueConstraint("model_id", "key"),
    )
    _history(
        "deliveries",
        sa.Column("mail_id", sa.Integer, sa.ForeignKey("mail.id"), nullable=False, index=True),
        _required("recipient", sa.Text),
        _required("outcome", sa.Text),
        sa.Column("detail", sa.Text),
    )
