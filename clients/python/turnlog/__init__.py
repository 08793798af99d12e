"""The turnlog client."""
