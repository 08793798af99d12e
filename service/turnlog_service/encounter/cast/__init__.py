"""Combatants, sides and groups, and the party that a fight takes."""
