"""The database, and how a table is kept in it."""
