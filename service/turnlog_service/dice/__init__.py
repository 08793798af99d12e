"""Dice notation, and the committed source of faces."""
