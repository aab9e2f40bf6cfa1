"""What a user or a token is allowed to do."""

from enum import StrEnum


class Role(StrEnum):
    auditor = "auditor"
    analyst = "analyst"
    approver = "approver"
    admin = "admin"

    def includes(self, other: "Role") -> bool:
        """Whoever hands out accounts does not also approve."""
        if other in (self, Role.auditor):
            return True
        return other == Role.analyst and self != Role.auditor


class Scope(StrEnum):
    api = "api"
    metrics = "metrics"
