"""Commands that make and read archives and backups."""
