"""A task list that is worked off by other teams."""
