"""Starting from a dictionary: for a grammar that is to be trained, and for a trained one."""
