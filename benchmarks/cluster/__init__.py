"""What a cluster costs beside a single process."""
