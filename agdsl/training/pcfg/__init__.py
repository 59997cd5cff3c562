"""The estimators of rule probabilities in a grammar with no adaptors."""
