"""Known analyses: reading them against the data, and what they require of its items."""
