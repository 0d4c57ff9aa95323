"""Chat with tool-using agents, in the browser or over a websocket."""
