"""What a given viewer may see. This is the only place that redacts, and it copies only what it is told to."""
