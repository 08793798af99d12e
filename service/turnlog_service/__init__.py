"""The turnlog encounter service."""
