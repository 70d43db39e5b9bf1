"""The research team: splits a question, looks each part up, and answers with quotations that code has checked."""
