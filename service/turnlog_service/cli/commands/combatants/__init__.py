"""Commands that add and edit combatants: by hand, from a roster or from the bestiary."""
