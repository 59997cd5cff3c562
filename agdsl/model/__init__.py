"""What was learned, and applying it: parse, score and generate."""
