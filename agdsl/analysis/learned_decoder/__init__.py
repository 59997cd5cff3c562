"""A decoder that is fitted to known analyses: a semi-Markov conditional random field."""
