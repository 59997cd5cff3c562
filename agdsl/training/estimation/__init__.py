"""From what a trainer counted to a model: evidence, the privacy filter, and the weights."""
