"""The search over drafts: how one is begun and read, how all are weighed, and what comes next. It has no effects."""
