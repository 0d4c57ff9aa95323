"""The tools that agents may be given."""
