"""What is written on a sheet, and what follows from it."""
