"""What actions do in each game: one module for each ruleset, and the parts that they share."""
