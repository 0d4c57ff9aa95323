"""Reading the exports of ChatGPT, Claude, Open WebUI and chatapp, a conversation at a time."""
