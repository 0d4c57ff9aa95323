"""One module for each claim that is measured. Each starts a fresh server, and yields rows of the report."""
