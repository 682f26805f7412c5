"""Results out: files, summaries, and marked-up text for a browser or a notebook."""
