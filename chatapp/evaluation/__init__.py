"""Test cases, and running them against agents."""
