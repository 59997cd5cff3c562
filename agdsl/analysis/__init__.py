"""From span probabilities to analyses, topics and scores."""
