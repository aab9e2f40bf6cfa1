"""Users, tokens, passwords, sessions and sign-in attempts."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.schema import SchemaItem

revision = "0003"
down_revision = "0002"


def _required(name: str, kind: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False)


def _history(name: str, *items: SchemaItem) -> None:
    op.create_table(
        name,
        sa.Column("id", sa.Integer, sa.Identity(), primary_key=True),
        _required("created_at", sa.DateTime(timezone=True)),
        _required("created_by", sa.Text),
        _required("name", sa.Text),
        *items,
    )
    op.execute(f"CALL make_append_only('{name}')")


def upgrade() -> None:
    _history(
        "users",
        _required("role", sa.Text),
        _required("active", sa.Boolean),
        sa.Column("password_sha256", sa.Text),
        sa.Column("identity", sa.Text),
        sa.Index("ix_users_name", "name", "id"),
    )
    _history(
        "tokens",
        _required("scope", sa.Text),
        _required("sha256", sa.Text),
        _required("expires_at", sa.DateTime(timezone=True)),
        _required("active", sa.Boolean),
    )
    op.create_table(
        "passwords", sa.Column("name", sa.Text, primary_key=True), _required("hash", sa.Text)
    )
    op.create_table(
        "web_sessions",
        sa.Column("sha256", sa.Text, primary_key=True),
        _required("kind", sa.Text),
        _required("name", sa.Text),
        _required("created_at", sa.DateTime(timezone=True)),
        _required("seen_at", sa.DateTime(timezone=True)),
    )
    op.create_table(
        "sign_in_attempts",
        sa.Column("id", sa.Integer, sa.Identity(), primary_key=True),
        _required("created_at", sa.DateTime(timezone=True)),
        _required("name_sha256", sa.Text),
        _required("address", sa.Text),
    )
