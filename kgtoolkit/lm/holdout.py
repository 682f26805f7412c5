"""Setting normal documents aside, to calibrate a published method's score on text that it was not fitted to."""

import random
from collections.abc import Sequence

from kgtoolkit.documents import Document
from kgtoolkit.errors import InputError

MOST_HELD = 400


def hold_out(documents: Sequence[Document], rng: random.Random) -> tuple[list[Document], list[Document]]:
    """The documents to fit, and the tenth that is held out. Empty ones are dropped."""
    written = [document for document in documents if document.text.strip()]
    if len(written) < 2:
        raise InputError(
            f"the corpus holds {len(written)} document(s) with text, and this method needs at least 2;"
            " --lines reads a text file as one document a line"
        )
    rng.shuffle(written)
    held = min(max(len(written) // 10, 1), MOST_HELD)
    return written[held:], written[:held]
