"""The Python API. Options have the names that `agc` gives them, with `_` for `-`."""
