"""The pure core of a campaign.

Its party is kept as an encounter that never starts, so healing, editing, dice, secrets and archives work
between fights as they do in one. This folder adds the rest: members, the library, and what fights do to the
party.
"""
