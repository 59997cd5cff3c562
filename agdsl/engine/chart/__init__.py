"""The chart: its layout, the inside and outside passes, and constraints."""
