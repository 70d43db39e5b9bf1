"""A person's examples: reading them from text, and comparing what came back with what they want."""
