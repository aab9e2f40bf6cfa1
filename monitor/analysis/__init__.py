"""Pure functions from typed rows to a result. Nothing here knows a database, file or clock."""
