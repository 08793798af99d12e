"""What a request may hold: sheets, a player's fields and a player's budget."""
