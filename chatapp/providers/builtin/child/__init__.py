"""The child process: it fetches a model, converts it if need be, and serves it."""
