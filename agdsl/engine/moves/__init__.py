"""The sampler's moves, one to a file."""
