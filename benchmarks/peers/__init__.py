"""chatapp beside Chainlit and Open WebUI: the same model, load and method for each."""
