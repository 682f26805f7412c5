"""The baselines that read a document as a bag of words, and score it by how badly they can rebuild it."""
