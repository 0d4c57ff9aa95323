"""Backups: one file with all that an installation holds, which restores into either database."""
