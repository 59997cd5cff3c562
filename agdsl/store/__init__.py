"""Files: the archive, its versions, and the folder of a run."""
