"""Turning stored files into chunks, in a process of its own."""
