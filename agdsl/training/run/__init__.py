"""A run of chains: what it found, its checkpoints and its file."""
