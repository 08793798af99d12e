"""The ports. They are thin, and share one set of handlers and one error mapping."""
