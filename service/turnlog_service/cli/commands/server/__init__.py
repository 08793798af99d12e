"""Commands that run a server or move its store."""
