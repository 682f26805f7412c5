"""Finding the names in a text and linking them to the graph's entities."""
