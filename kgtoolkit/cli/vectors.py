"""Commands on entity vectors."""
