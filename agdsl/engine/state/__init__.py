"""A chain's counts, restaurants, tables and trees."""
