"""A server's own roles and teams, as its managers see them: `/role`, its forms and its buttons."""
