"""What people decided: changes, sign-offs, answers to breaches, and findings."""

from sqlalchemy import JSON, Column, Date, ForeignKey, Integer, Text, UniqueConstraint

from monitor.store.tables.core import history_table, model_id, required

proposals = history_table(
    "proposals",
    model_id(),
    required("kind", Text),
    required("reason", Text),
    required("replaces", Integer),  # the version in force when it was proposed
    required("content", JSON),  # the values of the row that approval adds
)

proposal_steps = history_table(
    "proposal_steps",
    model_id(),
    Column("proposal_id", Integer, ForeignKey("proposals.id"), nullable=False),
    required("step", Text),
    Column("comment", Text),
    Column("version", Integer),  # the one that approval added
    UniqueConstraint("proposal_id", "step"),
)

signatures = history_table(
    "signatures",
    model_id(),
    Column("run_id", Integer, ForeignKey("runs.id"), nullable=False),
    required("step", Text),
    required("opinion", Text),
    required("comment", Text),
    required("pdf_sha256", Text),
    UniqueConstraint("run_id", "step"),
)

responses = history_table(
    "responses",
    model_id(),
    required("name", Text),
    Column("subject", Text),
    required("since", Text),
    required("kind", Text),
    required("level", Text),
    Column("until", Date),
    required("comment", Text),
)

# A finding is as its newest row says.
findings = history_table(
    "findings",
    model_id(),
    required("number", Integer),
    required("title", Text),
    required("owner", Text),
    required("severity", Text),
    required("due", Date),
    required("step", Text),
    required("comment", Text),
    Column("name", Text),  # with the next two, the breach that it came from
    Column("subject", Text),
    Column("since", Text),
)
