"""What model calls spend, and the limits on that."""
