"""From syntax to the expanded grammar: names, imports, templates and families."""
