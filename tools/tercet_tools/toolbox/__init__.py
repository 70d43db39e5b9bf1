"""The tools that a role may be granted, and the one way to call them."""
