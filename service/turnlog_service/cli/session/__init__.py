"""The server that a command talks to, and the fight or campaign that it is about."""
