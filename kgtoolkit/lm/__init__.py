"""Language models: the detectors and their shared parts."""
