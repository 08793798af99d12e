"""The built-in initiative systems, and the parts that several of them share."""
