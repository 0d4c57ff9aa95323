"""The staff console of a large installation: filling one, and timing its pages."""
