"""Chooses the team and the effort of a request that names none."""
