"""Commands that make a fight, play it, correct it and look at it."""
