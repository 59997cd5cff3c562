"""Parsing under given weights: trained models, PCFG estimators and the decoder."""
