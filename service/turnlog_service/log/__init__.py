"""The durable log: the store contract, its stores, and the hash chain."""
