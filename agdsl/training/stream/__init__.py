"""Training on data that does not fit in memory: batches are sampled, and their counts added up."""
