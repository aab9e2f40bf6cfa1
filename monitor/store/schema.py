"""Brings a database up to this code's tables, and refuses one that is ahead of it."""

from sqlalchemy import Connection, text

from monitor import resources
from monitor.errors import MonitorError

_UPGRADING = 0x5C04EC4D  # an advisory lock


def revisions() -> list[str]:
    """Oldest first. They are read from file names, since importing Alembic takes a while."""
    files = (resources.folder("migrations") / "versions").glob("[0-9]*.py")
    return sorted(path.name.partition("_")[0] for path in files)


def revision(connection: Connection) -> str | None:
    if not connection.scalar(text("SELECT to_regclass('alembic_version') IS NOT NULL")):
        return None
    found: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    return found


def upgrade(connection: Connection, target: str | None = None) -> None:
    known, found = revisions(), revision(connection)
    if found is not None and found not in known:
        raise MonitorError(
            f"The database is at revision {found}, which is newer than this code ({known[-1]}). "
            "Upgrade scorecard-monitor."
        )
    if found == known[-1]:
        return
    from alembic import command
    from alembic.config import Config

    # A second process waits here, and Alembic then finds nothing left to do.
    connection.execute(text(f"SELECT pg_advisory_xact_lock({_UPGRADING})"))
    config = Config(attributes={"connection": connection})
    config.set_main_option(
        "script_location", str(resources.folder("migrations")).replace("%", "%%")
    )
    command.upgrade(config, target or known[-1])
