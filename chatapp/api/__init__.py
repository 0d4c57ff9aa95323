"""The websocket and REST APIs."""
