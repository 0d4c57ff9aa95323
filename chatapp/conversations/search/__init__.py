"""Full-text search of a user's messages and titles."""
