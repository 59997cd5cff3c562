"""Comparing grammars, parameters and sizes of data over several seeds."""
