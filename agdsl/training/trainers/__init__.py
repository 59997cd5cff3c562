"""The ways of training on all the data at once, and the choice among them."""
