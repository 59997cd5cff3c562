"""From a grammar and data to a model: the trainers, and what drives them."""
