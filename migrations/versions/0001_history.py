"""Models, loads, baselines, runs and reports, none of which can be changed once written."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.schema import SchemaItem

revision = "0001"
down_revision = None


def _required(name: str, kind: Any, *items: SchemaItem) -> sa.Column[Any]:
    return sa.Column(name, kind, *items, nullable=False)


def _history(name: str, *items: SchemaItem) -> None:
    owner = (
        [] if name == "models" else [_required("model_id", sa.Integer, sa.ForeignKey("models.id"))]
    )
    op.create_table(
        name,
        sa.Column("id", sa.Integer, sa.Identity(), primary_key=True),
        _required("created_at", sa.DateTime(timezone=True)),
        _required("created_by", sa.Text),
        *owner,
        *items,
    )
    op.execute(f"CALL make_append_only('{name}')")


def upgrade() -> None:
    op.execute("""
        CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN
            RAISE EXCEPTION 'history is append-only: % on % is refused', TG_OP, TG_TABLE_NAME;
        END $$
    """)
    op.execute("""
        CREATE PROCEDURE make_append_only(history regclass) LANGUAGE plpgsql AS $$
        BEGIN
            EXECUTE 'CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON '
                || history || ' FOR EACH STATEMENT EXECUTE FUNCTION refuse_change()';
        END $$
    """)
    _history("models", _required("name", sa.Text), sa.UniqueConstraint("name"))
    _history(
        "model_versions",
        _required("version", sa.Integer),
        _required("text", sa.Text),
        _required("folder", sa.Text),
        _required("row_columns", sa.JSON),
        sa.Column("reason", sa.Text),
        sa.UniqueConstraint("model_id", "version"),
    )
    _history(
        "retirements",
        _required("last_month", sa.Text),
        sa.Column("reason", sa.Text),
        sa.UniqueConstraint("model_id"),
    )
    _history(
        "loads",
        _required("number", sa.Integer),
        _required("kind", sa.Text),
        _required("contents", sa.JSON),
        _required("repeats", sa.JSON),
        sa.Column("voids", sa.Integer),
        sa.Column("reason", sa.Text),
        sa.UniqueConstraint("model_id", "number"),
    )
    _history(
        "baselines",
        _required("version", sa.Integer),
        _required("model_version", sa.Integer),
        sa.Column("file_load", sa.Integer),
        _required("loans_through", sa.Integer),
        _required("outcomes_through", sa.Integer),
        _required("facts", sa.JSON),
        _required("profiles", sa.JSON),
        sa.Column("reason", sa.Text),
        sa.UniqueConstraint("model_id", "version"),
    )
    _history(
        "runs",
        _required("month", sa.Text),
        _required("version", sa.Integer),
        _required("status", sa.Text),
        _required("record", sa.JSON),
        _required("summary", sa.JSON),
        _required("result", sa.JSON),
        sa.UniqueConstraint("model_id", "month", "version"),
    )
    _history(
        "reports",
        _required("run_id", sa.Integer, sa.ForeignKey("runs.id")),
        _required("sha256", sa.Text),
        _required("pdf", sa.LargeBinary),
        sa.UniqueConstraint("run_id"),
    )
    op.create_table(
        "events",
        sa.Column("number", sa.BigInteger, primary_key=True, autoincrement=False),
        _required("created_at", sa.DateTime(timezone=True)),
        _required("created_by", sa.Text),
        sa.Column("model_id", sa.Integer, index=True),
        _required("table_name", sa.Text),
        _required("row_id", sa.Integer),
        _required("description", sa.Text),
        _required("row_sha256", sa.Text),
        _required("hash", sa.Text),
    )
    op.execute("CALL make_append_only('events')")
