"""What a given viewer may know, as plain functions. This is the only place that discloses.

`shown_fields.py` lists every field that a player can ever be shown. `knowledge.py` says how well a viewer
knows each combatant, and narrows those fields to suit. `view.py`, `prompts.py` and `redact.py` apply that to
views and events. `cache.py` remembers what they give, and holds no rule.
"""
