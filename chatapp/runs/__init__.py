"""The work behind a message: starting, stopping, running and resuming runs."""
