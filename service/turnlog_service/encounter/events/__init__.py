"""How each event changes a fight."""
