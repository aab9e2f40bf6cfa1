"""Who may sign in. Changes to users and tokens are history; what a sign-in needs is not."""

from sqlalchemy import Boolean, Column, DateTime, Identity, Index, Integer, Table, Text

from monitor.store.tables.core import history_table, metadata, required

# A user is as their newest row says.
users = history_table(
    "users",
    required("name", Text),
    required("role", Text),
    required("active", Boolean),
    Column("password_sha256", Text),  # of the salted hash in `passwords`, so a swap shows
    Column("identity", Text),  # the issuer and subject, once they have used single sign-on
    Index("ix_users_name", "name", "id"),
)

# So is a token.
tokens = history_table(
    "tokens",
    required("name", Text),
    required("scope", Text),
    required("sha256", Text),
    required("expires_at", DateTime(timezone=True)),
    required("active", Boolean),
)

# Kept out of history, so that no old hash lingers and none reaches an audit pack.
passwords = Table(
    "passwords",
    metadata,
    Column("name", Text, primary_key=True),
    required("hash", Text),
)

web_sessions = Table(
    "web_sessions",
    metadata,
    Column("sha256", Text, primary_key=True),
    required("kind", Text),  # a browser's session, or a link that starts one
    required("name", Text),
    required("created_at", DateTime(timezone=True)),
    required("seen_at", DateTime(timezone=True)),
)

sign_in_attempts = Table(
    "sign_in_attempts",
    metadata,
    Column("id", Integer, Identity(), primary_key=True),
    required("created_at", DateTime(timezone=True)),
    required("name_sha256", Text),  # people type passwords into the wrong box
    required("address", Text),
)
