"""Entity vectors: training them as PyKEEN models, ranking with them, and reading them with NumPy alone."""
