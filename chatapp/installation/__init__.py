"""The installation as a whole: its schema, its live processes, and whether they agree."""
