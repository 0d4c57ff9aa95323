"""`chatapp ask`: a chat in the terminal."""
