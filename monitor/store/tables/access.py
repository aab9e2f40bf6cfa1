"""Tables for access."""
