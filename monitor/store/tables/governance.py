"""Tables for governance."""
