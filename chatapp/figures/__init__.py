"""The sums behind the dashboard."""
