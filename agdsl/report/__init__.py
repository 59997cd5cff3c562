"""`report.html`: a run on one page that needs no other file, whatever the size of the data."""
