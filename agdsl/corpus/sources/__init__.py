"""From files, tables and frames to rows of text."""
