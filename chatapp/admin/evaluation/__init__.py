"""Test cases and their results, in the console."""
