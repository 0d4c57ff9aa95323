// Editing, regenerating and copying messages.
