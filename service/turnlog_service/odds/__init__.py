"""Odds and simulations. Both run the rules themselves, with other dice."""
