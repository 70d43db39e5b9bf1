"""The bodies of the artifacts that one kind of work hands on. They are stored, so they import none of its code."""
