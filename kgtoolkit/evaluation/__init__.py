"""Measuring detectors on labelled documents, and making such documents from normal text."""
