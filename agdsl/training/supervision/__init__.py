"""Learning from known analyses: their folds and weight, the decoder, and corrections."""
