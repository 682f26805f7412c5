"""Entities and facts: reading, storing, embedding, and checking a claim against them."""
