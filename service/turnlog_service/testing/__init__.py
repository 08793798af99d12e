"""Tools for testing an initiative system, built-in or your own, with no server."""
