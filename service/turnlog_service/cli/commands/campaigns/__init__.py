"""Commands for a campaign, its party and its library."""
