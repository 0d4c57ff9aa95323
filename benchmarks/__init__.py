"""What the server costs between a model and its users. Run `python -m benchmarks --help`."""
