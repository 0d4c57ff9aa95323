// The search dialog.
