"""Writing labelled English sentences out of the names of a graph's own relations and entities."""
