"""The default detector: a model reads what the text claims, and the graph says whether it holds."""
