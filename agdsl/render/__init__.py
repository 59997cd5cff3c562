"""Results as text, tables, drawings and progress bars."""
