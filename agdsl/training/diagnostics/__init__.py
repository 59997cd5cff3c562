"""How far the chains of a run can be trusted."""
