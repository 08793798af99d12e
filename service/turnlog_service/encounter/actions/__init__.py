"""Who may act, and the commands that declare and use actions."""
