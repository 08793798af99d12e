"""Damage, healing, effects and counters."""
