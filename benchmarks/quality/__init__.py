"""The questions of the `recall` part, and the process that asks them, with chatapp as a library."""
