"""What every layer stands on: errors, limits, clean text and the guarded HTTP client."""
