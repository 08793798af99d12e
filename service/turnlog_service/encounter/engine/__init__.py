"""Decides requests, carries a fight forward, and replays and undoes it."""
