"""The processes of the `search` part, which use chatapp as a library."""
