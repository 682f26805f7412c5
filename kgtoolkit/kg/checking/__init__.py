"""Checking a claim against the graph."""
