"""What goes with a message: `uploads` keeps it, `sending` ties it to one, `reading` gives it to a model."""
