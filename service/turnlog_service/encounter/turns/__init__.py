"""The order, the active turn, and what a fight waits for."""
