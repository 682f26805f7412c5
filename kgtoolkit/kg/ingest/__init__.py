"""From sources to a published graph: read into staged parts, cut down to a slice, merge into the store."""
