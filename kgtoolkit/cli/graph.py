"""Commands on graph."""
