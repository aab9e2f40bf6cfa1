"""Proposed changes, sign-offs, answers to breaches, and findings."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.schema import SchemaItem

revision = "0004"
down_revision = "0003"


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
        "proposals",
        _required("kind", sa.Text),
        _required("reason", sa.Text),
        _required("replaces", sa.Integer),
        _required("content", sa.JSON),
    )
    _history(
        "proposal_steps",
        _required("proposal_id", sa.Integer, sa.ForeignKey("proposals.id")),
        _required("step", sa.Text),
        sa.Column("comment", sa.Text),
        sa.Column("version", sa.Integer),
        sa.UniqueConstraint("proposal_id", "step"),
    )
    _history(
        "signatures",
        _required("run_id", sa.Integer, sa.ForeignKey("runs.id")),
        _required("step", sa.Text),
        _required("opinion", sa.Text),
        _required("comment", sa.Text),
        _required("pdf_sha256", sa.Text),
        sa.UniqueConstraint("run_id", "step"),
    )
    _history(
        "responses",
        _required("name", sa.Text),
        sa.Column("subject", sa.Text),
        _required("since", sa.Text),
        _required("kind", sa.Text),
        _required("level", sa.Text),
        sa.Column("until", sa.Date),
        _required("comment", sa.Text),
    )
    _history(
        "findings",
        _required("number", sa.Integer),
        _required("title", sa.Text),
        _required("owner", sa.Text),
        _required("severity", sa.Text),
        _required("due", sa.Date),
        _required("step", sa.Text),
        _required("comment", sa.Text),
        sa.Column("name", sa.Text),
        sa.Column("subject", sa.Text),
        sa.Column("since", sa.Text),
    )
