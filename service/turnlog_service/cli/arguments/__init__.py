"""Reads the command line: options that commands share, forms, and words without quotes."""
