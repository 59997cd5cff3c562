"""From rows of text to symbols, each with its place in the source."""
