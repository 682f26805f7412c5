"""Setting normal documents aside, to calibrate a score on text that it was not fitted to."""

import random
from collections.abc import Sequence

from kgtoolkit.documents import Document
from kgtoolkit.errors import InputError


def hold_out(
    documents: Sequence[Document], rng: random.Random, one_in: int = 10, most: int = 400, needed: int = 2
) -> tuple[list[Document], list[Document]]:
    """The documents to fit, and the `most` or fewer that are held out, both shuffled. Empty ones are dropped."""
    written = [document for document in documents if document.text.strip()]
    if len(written) < needed:
        raise InputError(
            f"the corpus holds {len(written)} document(s) with text, and this method needs at least {needed};"
            " --lines reads a text file as one document a line"
        )
    rng.shuffle(written)
    held = min(max(len(written) // one_in, len(written) > 1), most)
    return written[held:], written[:held]
