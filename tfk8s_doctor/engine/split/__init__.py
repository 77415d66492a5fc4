"""`split`: one root as layers."""
