"""Tables for operations."""
