"""From the expanded grammar and the data to arrays: sets, binarization and analyses."""
