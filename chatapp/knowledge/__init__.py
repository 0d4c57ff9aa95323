"""Collections of documents: taking them in, searching them, and attachments."""
