"""Commands for guests, members and accounts."""
