"""Files of analyses, as people and other tools write them: known analyses, gold, predictions.

A format is a test of whether a file is its own and a reader, in a module of this package, and a
row of the table in `table.py`. Formats that are recognised but not read are in `refused.py`.
"""
