"""A tutor, which runs a learner's code and gives hints."""
