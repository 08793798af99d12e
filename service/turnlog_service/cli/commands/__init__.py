"""The commands, by subject. Each module's `app` holds its own."""
