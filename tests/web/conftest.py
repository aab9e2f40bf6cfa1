import argon2
import pytest

from monitor.jobs import access
from monitor.roles import Role
from tests.web.site import PASSWORD, Site


@pytest.fixture(autouse=True)
def quick_hashing(monkeypatch):
    """Argon2 still, at a cost that tests can afford."""
    monkeypatch.setattr(access, "_HASHER", argon2.PasswordHasher(1, 8, 1))
    monkeypatch.delenv("MONITOR_WEB_URL", raising=False)
    access._decoy.cache_clear()


@pytest.fixture
def site(database):
    """No models, and one user named for each role."""
    with database.session() as session:
        for role in Role:
            access.add_user(session, role, role, PASSWORD)
    return Site(database)
