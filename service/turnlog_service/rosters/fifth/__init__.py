"""What the fifth edition's stat blocks say, in the wording of 2014 or of 2024, whichever file they are in."""
