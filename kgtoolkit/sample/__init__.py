"""A small graph of true facts about people and places, and a model-written corpus about them."""

from pathlib import Path

GRAPH = Path(__file__).with_name("graph.csv")
CORPUS = Path(__file__).with_name("corpus.txt")
"""One document a line."""

TEXTS = (
    "Marie Curie was born in Warsaw. She worked in Paris.",
    "Pablo Neruda was born in Chile in 1904.",
    "Bob Dylan was born in Chicago.",
)
