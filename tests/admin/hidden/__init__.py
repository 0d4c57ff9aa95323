"""Each module's `rows(known)` adds rows with "hush" in their names to those that are `known`, by model."""
