"""Bringing work to whoever does it: a cluster's queue and its consumer, and the jobs that come round."""
