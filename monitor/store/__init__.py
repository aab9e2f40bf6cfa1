"""PostgreSQL: the tables, the queries on them, and the embedded server. History only grows."""
